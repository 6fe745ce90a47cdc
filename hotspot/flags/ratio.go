package flags

import (
	"strconv"
	"strings"
)

// applyFreeRatio takes -Xminf and -Xmaxf, which give a fraction where the flag has a percentage.
func (p *parser) applyFreeRatio(o option) (known bool, err error) {
	for bound, flag := range map[string]string{"min": "MinHeapFreeRatio", "max": "MaxHeapFreeRatio"} {
		text, ok := strings.CutPrefix(o.text, "-X"+bound+"f")
		if !ok {
			continue
		}
		fraction, err := strconv.ParseFloat(text, 64)
		if err != nil || !(fraction >= 0 && fraction < 1e6) {
			return true, refuse("Bad %s heap free percentage size: %s", bound, o.text)
		}
		return p.applySetting(parseSetting(flag+"="+strconv.Itoa(int(fraction*100))), o.origin)
	}
	return false, nil
}
