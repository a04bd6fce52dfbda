package pipeline

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/crdpatch/crdpatch/internal/baseline"
	"github.com/crdpatch/crdpatch/internal/fix"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// baselinePath returns the file that the flag or the config names, or "".
func (c *checking) baselinePath() string {
	return cmp.Or(Within(c.asked.Dir, c.asked.Baseline), Within(c.config.Dir, c.config.Check.Baseline))
}

func (c *checking) readBaseline(mayBeMissing bool) (*baseline.Baseline, error) {
	path := c.baselinePath()
	data, err := c.overlay.Read(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !mayBeMissing:
		return nil, &report.InputError{File: path, Message: "the baseline is missing", Hint: "`crdpatch check --write-baseline` makes it."}
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, &report.InputError{File: path, Message: "cannot read the baseline: " + errors.Unwrap(err).Error()}
	}
	return baseline.Parse(path, data)
}

// writeBaseline puts today's findings into the draft. A config that names no baseline gets the key, so that later runs use it.
func (c *checking) writeBaseline(draft fix.Draft) error {
	if c.baselinePath() == "" {
		if c.config.File == "" {
			return &report.InputError{Message: "--write-baseline needs a file to write", Hint: "Add --baseline FILE, or run `crdpatch init` first."}
		}
		c.config.Check.Baseline = baseline.DefaultName
		err := draft.Rewrite(c.config.File, func(documents []*manifest.Node) error {
			if len(documents) == 0 {
				return &report.InputError{File: c.config.File, Message: "the config is empty", Hint: "Add check: {baseline: " + baseline.DefaultName + "}."}
			}
			if documents[0].Get("check") == nil {
				// Ensure could sort the key in at the top, under the file's opening comment.
				documents[0].Children = append(documents[0].Children, &manifest.Node{Kind: manifest.Map, Key: "check"})
			}
			documents[0].Ensure("check").Set("baseline", manifest.NewString(baseline.DefaultName))
			return nil
		})
		if err != nil {
			return err
		}
	}
	known, err := c.readBaseline(true)
	if err != nil {
		return err
	}
	data, err := known.Updated(c.report().Findings, c.isWhole())
	draft.Files.Set(filepath.Clean(c.baselinePath()), data)
	c.overlay = draft.Files
	return err
}
