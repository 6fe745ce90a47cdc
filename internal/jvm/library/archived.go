package library

import (
	"slices"
	"strings"
)

// The library has a few static fields that it leaves alone if the VM has filled them from an
// archive. These are the same in every release.

// ArchivedLayer is the class whose field leads to the boot layer.
const ArchivedLayer = "jdk/internal/module/ArchivedBootLayer"

// Archived lists those fields, each after its class. All but the first hold objects to which
// the layer refers, and whose identity matters.
var Archived = [][2]string{
	{ArchivedLayer, "archivedBootLayer"},
	{"jdk/internal/loader/ArchivedClassLoaders", "archivedClassLoaders"},
	{"java/lang/Module$ArchivedData", "archivedData"},
	{"java/lang/ModuleLayer", "EMPTY_LAYER"},
	{"java/lang/module/Configuration", "EMPTY_CONFIGURATION"},
	{"java/util/ImmutableCollections", "archivedObjects"},
}

// AltersSearch reports whether a system property may hide a class of the class path, or of the JDK.
func AltersSearch(property string) bool {
	harmless := []string{"addopens.", "addexports.", "addreads.", "enable.native.access.", "illegal.native.access"}
	return AltersLayer(property) && property != systemLoader &&
		!slices.ContainsFunc(harmless, func(prefix string) bool { return strings.HasPrefix(property, "jdk.module."+prefix) })
}

const systemLoader = "java.system.class.loader"

// AltersLayer reports whether a system property may change the boot layer or the built-in loaders.
func AltersLayer(property string) bool {
	return strings.HasPrefix(property, "jdk.module.") || strings.HasPrefix(property, "jdk.system.module.") ||
		property == "jdk.boot.class.path.append" || property == systemLoader
}
