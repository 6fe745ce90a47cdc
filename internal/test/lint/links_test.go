package lint

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

func TestLinksResolve(t *testing.T) {
	for _, link := range brokenLinks(t, os.DirFS("../../..")) {
		t.Errorf("%s leads nowhere", link)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	got := brokenLinks(t, fstest.MapFS{
		"a.md": {Data: []byte("# Top\n[1](#top) [2](#end) [3](d) [4](e) ![5](f.svg) `[6](g)` [7](https://example.com/h)\n")},
		"d/b.md": {Data: []byte("# Go's `-X` flag\n# Go's `-X` flag\n\n| x |\n|---|\n" +
			"| [1](../a.md#top) [2](../a.md#gos--x-flag) [3](#gos--x-flag) [4](#gos--x-flag-1) [5](a.md) |\n")},
	})
	want := []string{"a.md: #end", "a.md: e", "a.md: f.svg", "d/b.md: ../a.md#gos--x-flag", "d/b.md: a.md"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// brokenLinks lists the relative links in Markdown files that name no file or no heading.
func brokenLinks(t *testing.T, files fs.FS) (broken []string) {
	pages := map[string]page{}
	err := fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".md" {
			return err
		}
		source, err := fs.ReadFile(files, name)
		pages[name] = readPage(source)
		return err
	})
	if err != nil || len(pages) == 0 {
		t.Fatalf("read %d pages: %v", len(pages), err)
	}
	for name, p := range pages {
		for _, link := range p.links {
			to, err := url.Parse(link)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if to.IsAbs() {
				continue
			}
			target := name
			if to.Path != "" {
				target = path.Join(path.Dir(name), to.Path)
			}
			if _, err := fs.Stat(files, target); err != nil || to.Fragment != "" && !pages[target].anchors[to.Fragment] {
				broken = append(broken, name+": "+link)
			}
		}
	}
	slices.Sort(broken)
	return broken
}

type page struct {
	links   []string
	anchors map[string]bool
}

func readPage(source []byte) page {
	p := page{anchors: map[string]bool{}}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // this visitor never fails
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			p.addAnchor(string(node.Lines().Value(source)))
		}
		return ast.WalkContinue, nil
	})
	return p
}

// addAnchor names a heading as GitHub does, which is not as goldmark does.
func (p page) addAnchor(heading string) {
	plain := strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-', r == '_', unicode.IsLetter(r), unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
	anchor := plain
	for n := 1; p.anchors[anchor]; n++ {
		anchor = plain + "-" + strconv.Itoa(n)
	}
	p.anchors[anchor] = true
}
