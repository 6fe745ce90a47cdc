package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

type posting struct {
	next        *posting
	file, count int32
}

type index map[string]*posting

var inWord = func() (table [256]bool) {
	for b := range table {
		table[b] = b >= 0x80 || b == '_' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
	}
	return table
}()

func (x index) add(text []byte, file int32) {
	for end := 0; end < len(text); end++ {
		start := end
		for end < len(text) && inWord[text[end]] {
			end++
		}
		if end == start {
			continue
		}
		head := x[string(text[start:end])]
		if head == nil || head.file != file {
			head = &posting{next: head, file: file}
			x[string(text[start:end])] = head
		}
		head.count++
	}
}

func wordIndex(root string) (sum int64, err error) {
	x, files := index{}, int32(0)
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(path)
		x.add(text, files)
		files++
		return err
	})
	if err != nil {
		return 0, err
	}
	for word, p := range x {
		for ; p != nil; p = p.next {
			sum += 1 + int64(p.count)*int64(len(word))
		}
	}
	fmt.Printf("%d files, %d words\n", files, len(x))
	return sum, nil
}
