package gclog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenure-gc/tenure/hotspot/internal/spell"
)

const maxTags = 5

func parseSelections(list string) ([]selection, error) {
	if list == "" {
		list = "all"
	}
	var selections []selection
	for item := range strings.SplitSeq(list, ",") {
		s, err := parseSelection(item)
		if err != nil {
			return nil, err
		}
		selections = append(selections, s)
	}
	return selections, nil
}

func parseSelection(item string) (selection, error) {
	s := selection{level: info}
	tags, name, hasLevel := strings.Cut(item, "=")
	if hasLevel {
		s.level = level(slices.Index(levelNames, strings.ToLower(name)))
		if s.level < 0 {
			return s, invalidWord("level", name, levelNames)
		}
	}
	if strings.EqualFold(tags, "all") {
		s.wildcard = true
		return s, nil
	}
	tags, s.wildcard = strings.CutSuffix(tags, "*")
	for name := range strings.SplitSeq(tags, "+") {
		tag := strings.ToLower(name)
		switch {
		case !slices.Contains(knownTags, tag):
			return s, invalidWord("tag", name, knownTags)
		case len(s.tags) == maxTags:
			return s, refusal("Too many tags in log selection '%s' (can only have up to %d tags).", s.tags[0], maxTags)
		case slices.Contains(s.tags, tag):
			return s, refusal("Log selection contains duplicates of tag %s.", tag)
		}
		s.tags = append(s.tags, tag)
	}
	return s, nil
}

func invalidWord(kind, word string, valid []string) error {
	hint := ""
	if closest, ok := spell.Closest(word, valid, 0.5); ok {
		hint = fmt.Sprintf(" Did you mean '%s'?", closest)
	}
	return refusal("Invalid %s '%s' in log selection.%s", kind, word, hint)
}
