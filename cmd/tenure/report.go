package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenure-gc/tenure/internal/report/page"
)

const reportUsage = `Usage: tenure report FILE... [-o report.html]

Turns GC logs, Tenure's or a JDK's, into one page that works offline. Several logs
are drawn side by side, and rotated files (gc.log, gc.log.0, ...) are joined.
A FILE may end in .gz or .zip, and "-" is standard input.

  -o, --output FILE   the page to write, or "-" for standard output (default report.html)
`

// reportLogs is "tenure report".
func reportLogs(args []string) (status int) {
	if err := makeReport(args); err != nil {
		return exitStatus(errors.New(page.Printable(err.Error()))) // it may quote a file's name
	}
	return 0
}

// reportArguments takes the option out from among the names of the logs. Package flag
// would stop at the first name.
func reportArguments(args []string) (names []string, output string, err error) {
	output = "report.html"
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return append(names, args[i+1:]...), output, nil
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			names = append(names, arg)
		case isHelp(arg):
			return nil, "", errHelp
		case arg == "-o" || arg == "--output":
			if i++; i == len(args) {
				return nil, "", errors.New("-o needs a file name")
			}
			output = args[i]
		case strings.HasPrefix(arg, "--output="):
			output = arg[len("--output="):]
		case strings.HasPrefix(arg, "-o"):
			output = strings.TrimPrefix(arg[len("-o"):], "=")
		default:
			return nil, "", fmt.Errorf(`unknown option %s; see "tenure report --help"`, arg)
		}
	}
	return names, output, nil
}

var errHelp = errors.New("help was asked for")

func makeReport(args []string) error {
	names, output, err := reportArguments(args)
	if errors.Is(err, errHelp) {
		_, err = fmt.Print(reportUsage)
		return err
	} else if err != nil {
		return err
	}
	if len(names) == 0 {
		if in, err := os.Stdin.Stat(); err != nil || in.Mode()&os.ModeCharDevice != 0 {
			return errors.New(`name a GC log, as in "tenure report gc.log -o report.html"`)
		}
		names = []string{"-"}
	}
	sources, files, err := findSources(names)
	if err != nil {
		return err
	}
	if err := checkOutput(output, files); err != nil {
		return err
	}

	progress := newProgress(os.Stderr, sources)
	logs, err := page.Read(sources, progress)
	progress.erase()
	if err != nil {
		return err
	}
	return writeReport(logs, output)
}

func findSources(names []string) (sources []page.Source, files []os.FileInfo, err error) {
	for i, name := range names {
		source := page.Source{Name: name, Open: func() (io.ReadCloser, error) { return os.Open(name) }}
		var file os.FileInfo
		if name == "-" {
			if slices.Contains(names[:i], name) {
				return nil, nil, errors.New("standard input can be read only once")
			}
			source = page.Source{Name: "standard input", Open: func() (io.ReadCloser, error) { return io.NopCloser(os.Stdin), nil }}
			file, err = os.Stdin.Stat()
		} else {
			file, err = os.Stat(name)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("cannot read %s: %w", source.Name, errors.Unwrap(err))
		}
		if file.IsDir() {
			return nil, nil, fmt.Errorf("%s is a folder; name the logs in it", name)
		}
		if slices.ContainsFunc(files, func(other os.FileInfo) bool { return os.SameFile(file, other) }) {
			source.Once = true // so that it is shown twice, and not joined to itself
		}
		source.Modified, source.Once = file.ModTime(), source.Once || name == "-" || !file.Mode().IsRegular()
		if files = append(files, file); file.Mode().IsRegular() {
			source.Size = file.Size()
		}
		found := []page.Source{source}
		if strings.EqualFold(filepath.Ext(name), ".zip") {
			if found, err = unzip(name, file.Size()); err != nil {
				return nil, nil, fmt.Errorf("%s: %w", name, err)
			}
		}
		for _, s := range found {
			s.Once = source.Once
			sources = append(sources, s)
		}
	}
	return sources, files, nil
}

// unzip leaves the archive open for its sources, until the command ends.
func unzip(name string, size int64) ([]page.Source, error) {
	archive, err := os.Open(name)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	return page.Unzip(name, archive, size)
}

// checkOutput refuses to replace anything but a page. In "-o *.log", the first log
// is the output and not an input.
func checkOutput(name string, inputs []os.FileInfo) error {
	existing, err := os.Stat(name)
	if name == "-" {
		existing, err = os.Stdout.Stat()
	}
	switch extension := strings.ToLower(filepath.Ext(name)); {
	case name == "":
		return errors.New("-o needs a file name")
	case errors.Is(err, os.ErrNotExist):
		if _, err := os.Stat(filepath.Dir(name)); err == nil {
			return nil
		}
		return fmt.Errorf("cannot write %s: its folder does not exist", name)
	case err != nil:
		return fmt.Errorf("cannot write %s: %w", name, errors.Unwrap(err))
	case existing.IsDir():
		return fmt.Errorf("%s is a folder; give -o the name of a file", name)
	case !existing.Mode().IsRegular():
		return nil
	case slices.ContainsFunc(inputs, func(input os.FileInfo) bool { return os.SameFile(input, existing) }):
		return fmt.Errorf("the output %s is one of the logs; give -o another name", name)
	case name == "-" || existing.Size() == 0 || extension == ".html" || extension == ".htm" || isPage(name):
		return nil
	}
	return fmt.Errorf("%s exists and is not a page; give -o another name", name)
}

func isPage(name string) bool {
	const doctype = "<!doctype html>"
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	start, err := io.ReadAll(io.LimitReader(file, int64(len(doctype))))
	return errors.Join(err, file.Close()) == nil && string(start) == doctype
}

func writeReport(logs []*page.Log, output string) error {
	var html bytes.Buffer
	err := page.WritePage(&html, logs)
	summary := os.Stdout
	switch {
	case err != nil:
	case output == "-":
		summary = os.Stderr
		_, err = html.WriteTo(os.Stdout)
	default:
		err = os.WriteFile(output, html.Bytes(), 0o666)
	}
	if err != nil {
		return err
	}
	for _, l := range logs {
		if err := l.WriteSummary(summary); err != nil {
			return err
		}
	}
	if output != "-" {
		_, err = fmt.Fprintln(summary, "Wrote", page.Printable(output))
	}
	return err
}
