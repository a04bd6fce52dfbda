package helm

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/ignore"

	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// chartLimit is the most that any Helm unpacks of one chart. Before 3.22.2 and 4.3.3, it was a third of this.
const chartLimit = 300 << 20

// File is one file of a chart.
type File struct {
	// Name is the path within the chart, with slashes.
	Name string
	Data []byte
	// Rendered is the most that a template of crdpatch's gives on any release.
	Rendered []byte
}

// Chart is the files that Helm loads from a folder or an archive. The zero value is an empty one.
type Chart struct {
	// Path is the folder or archive, for messages.
	Path  string
	files []File
}

// Load reads a chart's folder as Helm does: through links, and without what .helmignore names.
//
// Helm's own loader imports client-go and all of k8s.io/api. Those 199 packages would add two fifths
// to the lines that crdpatch-lite compiles, and take it past its goal in docs/performance.md.
func Load(dir string) (Chart, error) { return load(dir, func(string) bool { return true }) }

// load reads only the wanted entries of the chart's own folder.
func load(dir string, wanted func(name string) bool) (Chart, error) {
	ignored, err := readIgnore(dir)
	if err != nil {
		return Chart{}, err
	}
	chart, room := Chart{Path: dir}, int64(chartLimit)
	var walk func(name string) error
	walk = func(name string) error {
		file := filepath.Join(dir, name)
		info, err := os.Stat(file)
		switch {
		case err != nil:
			return unreadable(file, err)
		case ignored.Ignore(name, info):
			return nil
		case info.IsDir():
			entries, err := os.ReadDir(file)
			for _, entry := range entries {
				if name == "." && !wanted(entry.Name()) {
					continue
				}
				if err := walk(path.Join(name, entry.Name())); err != nil {
					return err
				}
			}
			return unreadable(file, err)
		case !info.Mode().IsRegular():
			return unreadable(file, errors.New("a chart can hold only regular files"))
		}
		if room -= info.Size(); room < 0 {
			return unreadable(dir, errTooLarge)
		}
		data, err := os.ReadFile(file)
		chart.files = append(chart.files, File{Name: name, Data: data})
		return unreadable(file, err)
	}
	err = walk(".")
	return chart, err
}

// readIgnore returns the rules of a chart's .helmignore, with those that Helm adds.
func readIgnore(dir string) (*ignore.Rules, error) {
	file := filepath.Join(dir, ignore.HelmIgnore)
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, unreadable(file, err)
	}
	// Helm's error names no line, so each is tried alone first.
	for at, line := range strings.Split(string(data), "\n") {
		if _, err := ignore.Parse(strings.NewReader(line)); err != nil {
			return nil, &report.InputError{File: file, Line: at + 1, Message: fmt.Sprintf("Helm refuses the pattern %q", strings.TrimSpace(line))}
		}
	}
	rules, err := ignore.Parse(bytes.NewReader(data))
	rules.AddDefaults()
	return rules, unreadable(file, err)
}

var errTooLarge = fmt.Errorf("the chart is over the %d MiB that Helm unpacks from 3.22.2 and 4.3.3 on; earlier releases stop at 100 MiB", chartLimit>>20)

func unreadable(file string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &report.InputError{File: file, Message: err.Error()}
}

// unpack reads a packaged chart, whose files lie in one folder of any name. It takes what it unpacks from room.
func unpack(archive []byte, room *int64) ([]File, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	var files []File
	for members := tar.NewReader(unzipped); ; {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		if *room -= header.Size; *room < 0 {
			return nil, errTooLarge
		}
		data, err := io.ReadAll(members)
		if err != nil {
			return nil, err
		}
		if _, name, ok := strings.Cut(strings.ReplaceAll(header.Name, `\`, "/"), "/"); ok && header.Typeflag == tar.TypeReg {
			files = append(files, File{Name: path.Clean(name), Data: data})
		}
	}
}

// family returns the chart, and then its subcharts to any depth.
func (c Chart) family() ([]Chart, error) {
	family, room := []Chart{c}, int64(chartLimit)
	for at := 0; at < len(family); at++ {
		parent, folders := family[at], map[string]int{}
		for _, file := range parent.files {
			below, isBelow := strings.CutPrefix(file.Name, "charts/")
			name, within, isFolder := strings.Cut(below, "/")
			subchart := Chart{Path: parent.pathOf("charts/" + name)}
			switch {
			case !isBelow || strings.IndexAny(name, "_.") == 0:
			case isFolder:
				if folders[name] == 0 {
					folders[name], family = len(family), append(family, subchart)
				}
				family[folders[name]].files = append(family[folders[name]].files, File{within, file.Data, file.Rendered})
			case path.Ext(name) == ".tgz":
				var err error
				if subchart.files, err = unpack(file.Data, &room); err != nil {
					return nil, unreadable(subchart.Path, fmt.Errorf("cannot unpack the subchart: %w", err))
				}
				family = append(family, subchart)
			}
		}
	}
	return family, nil
}

func (c Chart) pathOf(name string) string { return filepath.Join(c.Path, filepath.FromSlash(name)) }

// document returns one of the chart's YAML files, and nil where it is missing or broken.
func (c Chart) document(name string) *manifest.Node {
	at := slices.IndexFunc(c.files, func(f File) bool { return f.Name == name })
	if at < 0 {
		return nil
	}
	root, _, _ := manifest.ParseNodeWithRepeats(c.pathOf(name), c.files[at].Data)
	return root
}

// CRDFiles returns what Helm installs from the crds folders of a chart and its subcharts, with every
// subchart enabled. missing has the entries of dependencies that have not been fetched.
func CRDFiles(dir string) (texts []source.Text, missing []*manifest.Node, err error) {
	top, err := load(dir, func(name string) bool {
		return slices.Contains([]string{chartFile, "requirements.yaml", "crds", "charts"}, name)
	})
	if err != nil {
		return nil, nil, err
	}
	family, err := top.family()
	fetched := map[string]bool{}
	for _, chart := range family {
		fetched[chart.document(chartFile).Get("name").Text()] = true
		for _, file := range chart.files {
			if strings.HasPrefix(file.Name, "crds/") && manifest.IsFileName(file.Name) {
				texts = append(texts, source.Text{Path: chart.pathOf(file.Name), Data: file.Data})
			}
		}
	}
	for _, dependency := range cmp.Or(top.document("requirements.yaml"), top.document(chartFile)).Get("dependencies").Items() {
		if name := dependency.Get("name"); !fetched[name.Text()] && name != nil {
			missing = append(missing, name)
		}
	}
	return texts, missing, err
}

// Locate returns the folder of the outermost chart that Helm would load a file with, and the file's name there.
func Locate(file string) (dir, name string, ok bool) {
	absolute, err := filepath.Abs(file)
	if err != nil {
		return "", "", false
	}
	// dir keeps the spelling of file, for messages.
	spelt, below := filepath.Dir(file), filepath.Base(file)
	for folder := filepath.Dir(absolute); ; folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, chartFile)); err == nil && (!ok || isSubchartFile(below, name)) {
			dir, name, ok = spelt, below, true
		}
		if folder == filepath.Dir(folder) {
			break
		}
		spelt, below = filepath.Join(spelt, ".."), path.Join(filepath.Base(folder), below)
	}
	if !ok {
		return "", "", false
	}
	ignored, err := readIgnore(dir) // Load reports a broken one
	for part := name; err == nil && part != "."; part = path.Dir(part) {
		if ignored.Ignore(part, plannedFile{isFolder: part != name}) {
			return "", "", false
		}
	}
	return dir, name, true
}

// plannedFile describes a file that need not exist yet. Helm's rules ask only whether it is a folder.
type plannedFile struct {
	fs.FileInfo
	isFolder bool
}

func (f plannedFile) IsDir() bool { return f.isFolder }

func isSubchartFile(inParent, inSubchart string) bool {
	return path.Dir(strings.TrimSuffix(inParent, "/"+inSubchart)) == "charts"
}
