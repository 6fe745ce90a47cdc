package vm

// Domains returns the protection domains of the calls on the stack, as far as the innermost
// doPrivileged, and the context that was given to that. It is not a safepoint.
func (t *Thread) Domains() (domains []Ref, privileged bool, context Ref) {
	for call, at := range t.calls() {
		if privileged {
			break
		}
		mirror := call.Method.Class.Mirror()
		if privileged = call.Method.isPrivileged(); privileged {
			fp := at.get().fp
			context, mirror = fp.ref(1), fp.ref(2) // its arguments, of which the last is the caller
		}
		if domain := t.domainOf(mirror); domain != nil && (domains == nil || domain != domains[len(domains)-1]) {
			domains = append(domains, domain)
		}
	}
	return domains, privileged, context
}

// isPrivileged is true of one method, which is never compiled because its frame is read.
func (m *Method) isPrivileged() bool {
	return m.Name == "executePrivileged" && m.Class.Name == "java/security/AccessController"
}

func (t *Thread) domainOf(mirror Ref) Ref {
	if mirror == nil {
		return nil
	}
	return t.Reach(mirror, t.VM.mirrorDomain)
}

// CheckPackage lets a security manager refuse a class that a loader has found for the code
// of another. What the manager itself needs meanwhile is not checked, or that would not end.
func (t *Thread) CheckPackage(l *Loader, from, c *Class) {
	if l == t.VM.Boot || from == nil || t.asking || t.domainOf(from.Mirror()) == nil || !t.hasSecurityManager() {
		return
	}
	t.asking = true
	defer func() { t.asking = false }()
	check := t.method(t.Class("java/lang/ClassLoader"), "checkPackageAccess", "("+classType+"Ljava/security/ProtectionDomain;)V")
	t.Call(check, Object(l.Object()), Object(c.element().Mirror()), Object(t.domainOf(from.Mirror())))
}

func (t *Thread) hasSecurityManager() bool {
	return t.VM.Release.SecurityManager && t.Static(t.VM.system, "security") != Null
}
