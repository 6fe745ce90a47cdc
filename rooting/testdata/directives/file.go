//tenure:ignore the whole file is mistaken

package directives

import "github.com/tenure-gc/tenure/rooting/testdata/lib"

func inFile(n *lib.Node) { n.Next = n.Next }
