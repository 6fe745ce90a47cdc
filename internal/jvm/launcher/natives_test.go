//go:build linux

package launcher

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/jdk"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/jimage"
	"github.com/tenure-gc/tenure/internal/jvm/library"
	"github.com/tenure-gc/tenure/internal/jvm/native/management"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

var supportedModules = []string{"java.base", "java.management", "java.prefs", "java.rmi", "jdk.management", "jdk.net", "jdk.security.auth"}

// limits has patterns for the natives that are not written, under the words with which the
// manual's limits name them.
var limits = map[string]string{
	"`Thread.stop`, `suspend` and `resume`": "java/lang/Thread.stop0 java/lang/Thread.suspend0 java/lang/Thread.resume0",
	"`java.lang.foreign.Linker`": `jdk/internal/foreign/abi/* jdk/internal/foreign/abi/*/* jdk/internal/invoke/NativeEntryPoint.*
		jdk/internal/loader/*.findEntry0 jdk/internal/loader/RawNativeLibraries.unload0`,
	"`jdk.internal.vm.Continuation`": "jdk/internal/vm/Continuation.* java/lang/VirtualThread.* java/lang/Thread.setCurrentThread java/lang/*.setContinuation",
	"`-Djdk.net.usePlainSocketImpl`": "java/net/*Plain*SocketImpl.* java/net/SocketCleanable.* java/net/Socket*putStream.*",
	"SDP":                            "sun/net/sdp/SdpSupport.*",
	"`MAP_SYNC`":                     "jdk/internal/misc/Unsafe.writeback*",
	"`ConstantPool`":                 "jdk/internal/reflect/ConstantPool.*",
	"`sun.management`": `sun/management/HotspotThread.* sun/management/VMManagementImpl.get*Time
		sun/management/VMManagementImpl.get*Size sun/management/VMManagementImpl.getSafepointCount sun/management/VMManagementImpl.getInitializedClassCount`,
}

// neverCalled are for other systems, are used by nothing, or depend on an answer that this VM never gives.
const neverCalled = `com/sun/security/auth/module/NTSystem.* java/lang/invoke/LambdaProxyClassArchive.*
	jdk/internal/misc/CDS.dump* jdk/internal/misc/CDS.logLambdaFormInvoker
	java/lang/invoke/MethodHandleNatives.copyOutBootstrapArguments java/lang/invoke/MethodHandleNatives.getMembers
	jdk/internal/misc/Unsafe.getUncompressedObject sun/nio/ch/IOUtil.randomBytes sun/net/spi/DefaultProxySelector.getSystemProxies`

func isExcused(name string) bool {
	patterns := strings.Fields(neverCalled)
	for _, some := range limits {
		patterns = append(patterns, strings.Fields(some)...)
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

func TestEveryNativeIsWrittenOrALimit(t *testing.T) {
	written := natives(new(management.Beans))
	check := func(t *testing.T, j jdk.JDK) {
		image, err := jimage.Open(jimage.Path(j.Home))
		if err != nil {
			t.Fatal(err)
		}
		seen := 0
		for _, module := range supportedModules {
			for file := range image.Names(module) {
				if !strings.HasSuffix(file, ".class") || file == "module-info.class" {
					continue
				}
				data, _ := image.Resource(module, file)
				c, err := classfile.ParseTrusted(data, file)
				if err != nil {
					t.Fatal(err)
				}
				for _, m := range c.Methods {
					polymorphic := m.Flags.Has(classfile.Varargs) && strings.HasSuffix(c.Name, "Handle") // the VM links these
					if !m.Flags.Has(classfile.Native) || polymorphic {
						continue
					}
					seen++
					name := c.Name + "." + m.Name
					if written[name] == nil && written[name+m.Descriptor] == nil && m.Name != "registerNatives" && m.Name != "initIDs" && !isExcused(name) {
						t.Errorf("%s%s is neither written nor a limit", name, m.Descriptor)
					}
				}
			}
		}
		if err := image.Close(); err != nil || seen < 500 {
			t.Errorf("found %d natives: %v", seen, err)
		}
	}
	for _, r := range library.Releases {
		t.Run(r.String(), func(t *testing.T) { check(t, jdktest.Need(t, r.Major)) })
	}
	t.Run("early", func(t *testing.T) { check(t, jdktest.Early(t)) })
}

func TestTheManualNamesEachLimit(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/java.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(manual), "\n## Limits\n")
	for words := range limits {
		if !strings.Contains(section, words) {
			t.Errorf("the limits do not name %s", words)
		}
	}
}
