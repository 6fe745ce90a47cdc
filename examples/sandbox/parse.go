package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"text/scanner"
)

// A node is a token, or a list of nodes if its kind is '('.
type node struct {
	kind rune
	text string
	list []*node
}

func parse(source string) (*node, error) {
	if len(source) > maxSource {
		return nil, fmt.Errorf("the script is longer than %d bytes", maxSource)
	}
	var s scanner.Scanner
	var err error
	s.Init(strings.NewReader(source))
	s.Error = func(_ *scanner.Scanner, message string) { err = errors.New(message) }
	open := []*node{{kind: '(', list: []*node{{kind: scanner.Ident, text: "do"}}}}
	for kind := s.Scan(); kind != scanner.EOF && err == nil; kind = s.Scan() {
		n, parent := &node{kind: kind, text: s.TokenText()}, open[len(open)-1]
		switch {
		case kind == ')' && len(open) == 1:
			err = errors.New("unmatched )")
		case kind == ')':
			open = open[:len(open)-1]
			continue
		case kind == '(':
			open = append(open, n)
		case kind == scanner.String && err == nil:
			n.text, err = strconv.Unquote(n.text)
		}
		parent.list = append(parent.list, n)
	}
	if err == nil && len(open) > 1 {
		err = errors.New("unmatched (")
	}
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", s.Pos().Line, err)
	}
	return open[0], nil
}
