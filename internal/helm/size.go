package helm

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

const (
	// FileLimit is the largest file of a chart that the releases of Helm in FileLimitReleases load.
	FileLimit = 5 << 20
	// FileLimitReleases have that limit. Earlier and later ones have none on a single file.
	FileLimitReleases = "3.17.3 to 4.2"
	// ReleaseLimit is the most that a Secret holds, in which Helm stores a release.
	ReleaseLimit = 1 << 20
	// ReleaseBudget leaves room for the user's values, and for what templates make of them.
	ReleaseBudget = ReleaseLimit * 9 / 10
	// recordAdds is about what the rest of the record takes: its name, status and times.
	recordAdds = 400
)

// With returns the chart as it will be once the files are written.
func (c Chart) With(files []File) Chart {
	byName := map[string]File{}
	for _, file := range slices.Concat(c.files, files) {
		byName[file.Name] = file
	}
	c.files = slices.SortedFunc(maps.Values(byName), func(a, b File) int { return cmp.Compare(a.Name, b.Name) })
	return c
}

// Oversized returns the files for which Helm refuses the chart.
func (c Chart) Oversized() []File {
	return slices.DeleteFunc(slices.Clone(c.files), func(f File) bool { return len(f.Data) <= FileLimit })
}

// release has the parts of Helm's record of a release that grow with the chart.
type release struct {
	Chart struct {
		Metadata  json.RawMessage `json:"metadata"`
		Templates []storedFile    `json:"templates"`
		Values    json.RawMessage `json:"values"`
		Files     []storedFile    `json:"files"`
	} `json:"chart"`
	Manifest string `json:"manifest"`
}

// storedFile's data is base64 in JSON, which compresses far worse than its text.
type storedFile struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// ReleaseSize returns the bytes that a release of the chart takes in its Secret: JSON, gzipped, in base64.
// A subchart's files are not stored, but what its templates render is. A template that is
// not crdpatch's counts as rendering its own text.
func (c Chart) ReleaseSize() (int, error) {
	family, err := c.family()
	if err != nil {
		return 0, err
	}
	var r release
	r.Chart.Metadata, r.Chart.Values = c.document(chartFile).JSON(), c.document("values.yaml").JSON()
	for _, file := range c.files {
		switch {
		case file.Name == chartFile || file.Name == "values.yaml" || strings.HasPrefix(file.Name, "charts/"):
		case strings.HasPrefix(file.Name, "templates/"):
			r.Chart.Templates = append(r.Chart.Templates, storedFile{file.Name, file.Data})
		default:
			r.Chart.Files = append(r.Chart.Files, storedFile{file.Name, file.Data})
		}
	}
	var rendered strings.Builder
	for _, chart := range family {
		chart.render(&rendered)
	}
	r.Manifest = rendered.String()

	var packed bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // the level is valid
	err = errors.Join(json.NewEncoder(zipper).Encode(r), zipper.Close())
	return base64.StdEncoding.EncodedLen(packed.Len()) + recordAdds, err
}

func (c Chart) render(to *strings.Builder) {
	name := c.document(chartFile).Get("name").Text()
	for _, file := range c.files {
		if !strings.HasPrefix(file.Name, "templates/") || strings.HasPrefix(path.Base(file.Name), "_") {
			continue
		}
		text := file.Rendered
		if text == nil {
			text = file.Data
		}
		for document := range bytes.SplitSeq(text, []byte("\n---\n")) {
			fmt.Fprintf(to, "---\n# Source: %s/%s\n%s\n", name, file.Name, document)
		}
	}
}
