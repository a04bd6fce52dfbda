package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

const (
	// Most of a probe's time is spent waiting, so many run at once.
	parallelProbes   = 8
	establishTimeout = 15 * time.Second
	pollInterval     = 100 * time.Millisecond
	connectionClosed = "connection closed"
)

// recorder puts probes to one server in plain HTTP, so that no client library mends or drops anything.
type recorder struct {
	server *servers.Server
	client *http.Client
}

type answer struct {
	status   int
	body     []byte
	warnings []string
}

func tryAll(ctx context.Context, server *servers.Server, probes []*probe) ([]verdict, error) {
	client, err := rest.HTTPClientFor(server.Config)
	if err != nil {
		return nil, err
	}
	r := recorder{server: server, client: client}
	// kubectl goes first, while the OpenAPI document that it reads is small.
	refused := make([]bool, len(probes))
	if err := each(probes, func(at int, p *probe) (err error) {
		refused[at], err = r.kubectlRefuses(ctx, p)
		return err
	}); err != nil {
		return nil, err
	}
	verdicts := make([]verdict, len(probes))
	return verdicts, each(probes, func(at int, p *probe) (err error) {
		verdicts[at], err = r.try(ctx, p)
		if refused[at] && verdicts[at].Result != report.NotServed {
			verdicts[at].Kubectl = "refused"
		}
		return err
	})
}

// each returns the first failure, since one cause tends to fail them all.
func each(probes []*probe, do func(int, *probe) error) error {
	var group errgroup.Group
	group.SetLimit(parallelProbes)
	for at, p := range probes {
		group.Go(func() error {
			if err := do(at, p); err != nil {
				return fmt.Errorf("probe %s: %w", p.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// From 1.25, kubectl leaves validation to the server.
var validationFailure = regexp.MustCompile(`error validating data|strict decoding error`)

// kubectlRefuses gives the CRD a name that no server takes, so that nothing is created.
func (r recorder) kubectlRefuses(ctx context.Context, p *probe) (bool, error) {
	sent, err := manifest.ParseNode(p.Name, p.CRD)
	if err != nil || r.server.Kubectl == "" {
		return false, err
	}
	sent.Ensure("metadata").Set("name", manifest.NewString("never-created"))
	kubectl := exec.CommandContext(ctx, r.server.Kubectl, "create", "--validate=true", "--filename=-", "--kubeconfig="+r.server.Kubeconfig)
	kubectl.Env = []string{"HOME=" + filepath.Dir(r.server.Kubeconfig)}
	kubectl.Stdin = bytes.NewReader(sent.JSON())
	output, err := kubectl.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		return false, errors.Join(fmt.Errorf("kubectl did not end as expected: %s", output), err)
	}
	return validationFailure.Match(output), nil
}

func (r recorder) try(ctx context.Context, p *probe) (verdict, error) {
	sent, err := manifest.ParseNode(p.Name, p.CRD)
	if err != nil {
		return verdict{}, err
	}
	collection := "/apis/" + sent.Get("apiVersion").Text() + "/customresourcedefinitions"
	created, err := r.send(ctx, http.MethodPost, collection, p.CRD)
	v := verdict{Result: report.Rejected, Warnings: created.warnings}
	switch {
	case err != nil:
		v.Errors = []refusal{{Message: connectionClosed}}
		return v, r.stillAnswers(ctx)
	case created.status == http.StatusNotFound:
		return verdict{Result: report.NotServed}, nil
	case created.status == http.StatusBadRequest || created.status == http.StatusUnprocessableEntity:
		v.Errors, err = refusals(created.body)
		return v, err
	case created.status != http.StatusCreated:
		return v, fmt.Errorf("the server failed: %s", created.body)
	}

	stored, err := r.awaitEstablished(ctx, collection+"/"+sent.Get("metadata", "name").Text())
	if stored == nil {
		v.Errors = []refusal{{Field: "status.conditions", Message: "created, but never Established"}}
		return v, err
	}
	v.Result = report.Accepted
	if v.Fields = missing("spec", sent.Get("spec"), stored.Get("spec")); len(v.Fields) > 0 {
		v.Result = report.Dropped
	}
	v.Objects, err = r.trySamples(ctx, p, crd.Of(&manifest.Object{Root: sent}))
	return v, err
}

// awaitEstablished returns the CRD as stored, or nil.
func (r recorder) awaitEstablished(ctx context.Context, path string) (*manifest.Node, error) {
	for deadline := time.Now().Add(establishTimeout); time.Now().Before(deadline); time.Sleep(pollInterval) {
		read, err := r.send(ctx, http.MethodGet, path, nil)
		if err != nil {
			return nil, err
		}
		stored, err := manifest.ParseNode(path, read.body)
		if err != nil {
			return nil, err
		}
		for _, condition := range stored.Get("status", "conditions").Items() {
			if condition.Get("type").Text() == "Established" && condition.Get("status").Text() == "True" {
				return stored, nil
			}
		}
	}
	return nil, nil
}

// trySamples creates each sample in the CRD's first version.
func (r recorder) trySamples(ctx context.Context, p *probe, d crd.Definition) (json.RawMessage, error) {
	samples, err := manifest.ParseNode(p.Name, p.Objects)
	if err != nil || len(samples.Entries()) == 0 {
		return nil, err
	}
	apiVersion := d.Group() + "/" + d.VersionNames()[0]
	collection := "/apis/" + apiVersion + "/"
	if d.IsNamespaced() {
		collection += "namespaces/default/"
	}
	var outcomes []string
	for at, sample := range samples.Entries() {
		object := fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"name":"sample-%d"},"spec":{"f":%s}}`,
			apiVersion, d.ResourceKind(), at, sample.JSON())
		outcome, err := r.trySample(ctx, collection+d.Plural(), object)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, fmt.Sprintf("%s:%s", encode(sample.Key), outcome))
	}
	return json.RawMessage("{" + strings.Join(outcomes, ",") + "}"), nil
}

func (r recorder) trySample(ctx context.Context, collection string, object []byte) (string, error) {
	created, err := r.send(ctx, http.MethodPost, collection, object)
	// The resource is served a moment after its CRD is Established.
	for deadline := time.Now().Add(establishTimeout); created.status == http.StatusNotFound && time.Now().Before(deadline); {
		time.Sleep(pollInterval)
		created, err = r.send(ctx, http.MethodPost, collection, object)
	}
	switch {
	case err != nil:
		return fmt.Sprintf(`{"refused":%q}`, connectionClosed), r.stillAnswers(ctx)
	case created.status != http.StatusCreated:
		return fmt.Sprintf(`{"refused":%d}`, created.status), nil
	}
	var stored struct{ Spec any }
	decoder := json.NewDecoder(bytes.NewReader(created.body))
	decoder.UseNumber()
	err = decoder.Decode(&stored)
	return fmt.Sprintf(`{"stored":%s}`, encode(stored.Spec)), err
}

// stillAnswers tells a request that was cut off by a panic in its handler, which is a verdict, from a dead server.
func (r recorder) stillAnswers(ctx context.Context) error {
	_, err := r.send(ctx, http.MethodGet, "/version", nil)
	return err
}

func (r recorder) send(ctx context.Context, method, path string, body []byte) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(r.server.Config.Host, "/")+path, bytes.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := r.client.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err = io.ReadAll(response.Body)
	return answer{status: response.StatusCode, body: body, warnings: warnings(response.Header)}, err
}
