package impact

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/crdpatch/crdpatch/internal/parallel"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/internal/upgrade"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// partResult is all that is kept of a part. None of it points into the part's text.
type partResult struct {
	file       string
	objects    []objectResult
	otherKinds int
	err        error
}

type objectResult struct {
	// identity is the same for two copies of a stored object, and empty for a manifest.
	identity              string
	findings              []report.Finding
	isAffected, needsHook bool
}

// tally adds up the results of parts.
type tally struct {
	report.ObjectCounts
	findings   []report.Finding
	otherKinds int
	seen       map[string]bool
}

func (t *tally) add(result partResult) {
	if t.seen == nil {
		t.seen = map[string]bool{}
	}
	t.otherKinds += result.otherKinds
	for _, o := range result.objects {
		// A backup has each object twice: by itself, and in a folder for its version.
		if o.identity != "" && t.seen[o.identity] {
			continue
		}
		t.seen[o.identity] = true
		t.findings = append(t.findings, o.findings...)
		switch {
		case o.needsHook:
			t.NotJudged++
		case o.isAffected:
			t.Judged++
		default:
			t.Judged++
			t.Unaffected++
		}
	}
}

// judgeAll judges parts on every core, and hands over their results one at a time, in the order of the parts.
func (s *Survey) judgeAll(ctx context.Context, parts iter.Seq2[manifest.Part, error], isStored bool, collect func(partResult)) error {
	next, stop := iter.Pull2(parts)
	defer stop()
	var reading, collecting sync.Mutex
	read, collected, waiting := 0, 0, map[int]partResult{}
	return parallel.For(ctx, runtime.GOMAXPROCS(0), func(int) {
		for ctx.Err() == nil {
			reading.Lock()
			part, err, ok := next()
			number := read
			read++
			reading.Unlock()
			if !ok {
				return
			}
			result := partResult{file: part.File, err: err}
			if err == nil {
				result = s.judgePart(ctx, part, isStored)
			}
			collecting.Lock()
			waiting[number] = result
			for result, ok = waiting[collected]; ok; result, ok = waiting[collected] {
				delete(waiting, collected)
				collected++
				collect(result)
			}
			collecting.Unlock()
		}
	})
}

// judgePart judges the objects of a part. isStored says that they come from a cluster, and are in no file.
func (s *Survey) judgePart(ctx context.Context, part manifest.Part, isStored bool) partResult {
	objects, err := part.Objects(s.mayDefine)
	result := partResult{file: part.File, err: err}
	for _, object := range objects {
		group, _, _ := strings.Cut(object.APIVersion(), "/")
		k := s.byName[groupKind{group, object.Kind()}]
		if k == nil || ctx.Err() != nil {
			result.otherKinds++
			continue
		}
		judge, err := k.judge()
		if err != nil {
			result.err = errors.Join(result.err, err)
			break
		}
		value, _ := schema.ValueOf(object.Root).(map[string]any)
		outcomes := judge.Object(value)
		if isStored && k.next.Object != nil && len(k.next.Served()) > 0 {
			// A stored object has no version of its own. It is read in whichever is served.
			outcomes = slices.DeleteFunc(outcomes, func(o upgrade.Outcome) bool { return o.Verdict == upgrade.Unserved })
		}
		result.objects = append(result.objects, objectResult{
			identity:   identityOf(object),
			findings:   s.findingsOn(k, object, outcomes, isStored),
			isAffected: slices.ContainsFunc(outcomes, func(o upgrade.Outcome) bool { return !o.Existing }),
			needsHook:  slices.ContainsFunc(outcomes, func(o upgrade.Outcome) bool { return o.Verdict == upgrade.NotJudged }),
		})
	}
	return result
}

// mayDefine reports whether a document with only an apiVersion, or only a kind, was meant as one of the CRDs' objects.
func (s *Survey) mayDefine(apiVersion, kindName string) bool {
	for key := range s.byName {
		if key.kind == kindName || strings.HasPrefix(apiVersion, key.group+"/") {
			return true
		}
	}
	return false
}

func identityOf(object *manifest.Object) string {
	metadata := object.Root.Get("metadata")
	if metadata.Get("uid").Text() == "" {
		return ""
	}
	return strings.Join([]string{object.APIVersion(), metadata.Get("namespace").Text(), object.Name(), metadata.Get("uid").Text(), metadata.Get("resourceVersion").Text()}, " ")
}
