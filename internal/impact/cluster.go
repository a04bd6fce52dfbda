package impact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"

	"github.com/crdpatch/crdpatch/internal/cluster"
	"github.com/crdpatch/crdpatch/internal/source"
	"github.com/crdpatch/crdpatch/report"
)

// Cluster judges the objects that a cluster has of OLD's CRDs. Its error names each kind that could not be listed.
func (s *Survey) Cluster(ctx context.Context, c *cluster.Cluster) error {
	var errs []error
	for _, k := range s.kinds {
		if k.old.Object == nil {
			continue
		}
		err := s.list(ctx, c, k)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			errs = append(errs, s.unlisted(k, err))
		}
	}
	return errors.Join(errs...)
}

func (s *Survey) list(ctx context.Context, c *cluster.Cluster, k *kind) error {
	version := k.listedVersion()
	if version == "" {
		return errors.New("the installed CRD serves no version")
	}
	var results []partResult
	count := 0
	err := c.List(ctx, path.Join("/apis", k.old.Group(), version, k.old.Plural()), func(pages cluster.Pages) (failure error) {
		results, count = nil, 0
		err := s.judgeAll(ctx, source.PartsOf(pages), true, func(result partResult) {
			results, count, failure = append(results, result), count+len(result.objects), cmp.Or(failure, result.err)
			s.progress(k, count, false)
		})
		return cmp.Or(err, failure)
	})
	s.progress(k, count, true)
	for _, result := range results {
		s.total.add(result)
	}
	return err
}

func (s *Survey) progress(k *kind, objects int, isDone bool) {
	if s.Progress != nil {
		s.Progress(k.name, objects, isDone)
	}
}

// listedVersion picks one that NEW still serves. The storage version is best: it has all that is stored, and needs no webhook.
func (k *kind) listedVersion() string {
	served := k.old.Served()
	if at := slices.Index(served, k.old.Storage()); at > 0 {
		served = slices.Concat(served[at:at+1], served)
	}
	// With no webhook, the judge itself follows an object into another version.
	if k.next.Object != nil && k.next.HasWebhook() {
		if at := slices.IndexFunc(served, k.next.Serves); at >= 0 {
			return served[at]
		}
	}
	return cmp.Or(served...)
}

// unlisted says why the objects of a kind are missing from the report.
func (s *Survey) unlisted(k *kind, err error) error {
	fault := &report.InputError{Message: fmt.Sprintf("cannot list %s: %v", k.name, err)}
	status, ok := errors.AsType[*cluster.StatusError](err)
	switch {
	case !ok:
		return fault
	case status.Code == http.StatusForbidden:
		fault.Hint = "Let this user list them in all namespaces, or give a dump with --objects."
	case status.BlamesWebhook():
		fault.Message = fmt.Sprintf("cannot list %s: its conversion webhook fails", k.name)
		fault.Hint = "Mend the webhook before the upgrade: no client can list these objects now. With -v, the server's message follows."
	case status.Code == http.StatusGone:
		fault.Hint = "The page token expired on each pass. Give a dump with --objects."
	}
	if s.ShowValues && status.Message != "" {
		fault.Message += ": " + status.Message
	}
	return fault
}
