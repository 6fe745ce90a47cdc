package lint

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"unicode"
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

var (
	fencedCode = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	inlineCode = regexp.MustCompile("`[^`]*`")
	headings   = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	links      = regexp.MustCompile(`\]\(([^)\s]+)`)
)

// readPage knows as much Markdown as the project writes.
func readPage(source []byte) page {
	p := page{anchors: map[string]bool{}}
	text := fencedCode.ReplaceAllString(string(source), "")
	for _, heading := range headings.FindAllStringSubmatch(text, -1) {
		p.addAnchor(heading[1])
	}
	for _, link := range links.FindAllStringSubmatch(inlineCode.ReplaceAllString(text, ""), -1) {
		p.links = append(p.links, link[1])
	}
	return p
}

// addAnchor names a heading as GitHub does.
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
