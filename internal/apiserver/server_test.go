//go:build integration

package apiserver_test

import (
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/apiserver"
	"github.com/crdpatch/crdpatch/internal/crd"
	"github.com/crdpatch/crdpatch/internal/dev/servertest"
	"github.com/crdpatch/crdpatch/internal/schema"
	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/manifest"
)

const collection = "/apis/example.com/v1/widgets"

func widgetCRD(t *testing.T, api, spec string) crd.Definition {
	t.Helper()
	objects, err := manifest.Parse("crd.yaml", []byte(`{apiVersion: apiextensions.k8s.io/`+api+`, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
  spec: {group: example.com, scope: Cluster, names: {kind: Widget, plural: widgets}, `+spec+`}}`))
	if err != nil {
		t.Fatal(err)
	}
	return crd.Of(objects[0])
}

// assertJudgedAlike has a real server and the linked one create an object.
func assertJudgedAlike(t *testing.T, server *servers.Server, d crd.Definition, body string, wantStored bool) {
	t.Helper()
	body = "{apiVersion: example.com/v1, kind: Widget, " + body + "}"
	object, err := manifest.ParseNode("widget.yaml", []byte(body))
	v, readErr := apiserver.New(d, "v1")
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	stored, refusals := v.Write(schema.ValueOf(object).(map[string]any))
	reply, ok := servertest.Send(t, server, http.MethodPost, collection, body)
	if ok != wantStored || ok != (len(refusals) == 0) || ok && !reflect.DeepEqual(stored["spec"], schema.ValueOf(reply.Get("spec"))) {
		t.Errorf("%s\nthe real server: %s\nthe linked one: %v, %v", body, reply.JSON(), stored, refusals)
	}
}

func TestACRDThatReadsAsV1WithPreserveUnknownFieldsPrunesNothing(t *testing.T) {
	t.Parallel()
	server := servertest.Shared(t, "1.21")
	servertest.Install(t, server, widgetCRD(t, "v1beta1", `version: v1, validation: {openAPIV3Schema: {type: object, properties: {spec: {type: object}}}}`).Object, collection)
	read, _ := servertest.Send(t, server, http.MethodGet, "/apis/"+manifest.CRDV1+"/customresourcedefinitions/widgets.example.com", "")
	d := crd.Of(&manifest.Object{Root: read})
	if d.API() != compat.V1 || !d.Spec("preserveUnknownFields").IsTrue() || d.Prunes() {
		t.Errorf("this is taken to prune: %s", read.JSON())
	}
	assertJudgedAlike(t, server, d, "metadata: {name: a}, spec: {unknown: 1}", true)
}

func TestTheJudgeAndTheSharedKeysMatchARealServer(t *testing.T) {
	t.Parallel()
	server := servertest.Shared(t, "1.34")
	t.Run("an error in a key that all versions share is reported in spec", func(t *testing.T) {
		d := widgetCRD(t, "v1", `versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {a: {type: text}}}},
    subresources: {scale: {specReplicasPath: .a, statusReplicasPath: .status.a}}, additionalPrinterColumns: [{name: A, type: text, jsonPath: .a}], selectableFields: [{jsonPath: .b}]}]`)
		for _, key := range crd.SharedKeys() {
			// The others are judged only with a valid schema.
			if key != "schema" {
				d.Schema("v1").Get("properties", "a", "type").Value = "string"
			}
			reply, _ := servertest.Send(t, server, http.MethodPost, "/apis/"+manifest.CRDV1+"/customresourcedefinitions", string(d.Root.JSON()))
			if !slices.ContainsFunc(reply.Get("details", "causes").Items(), func(cause *manifest.Node) bool {
				place, _ := d.Locate(cause.Get("field").Text())
				return strings.HasPrefix(cause.Get("field").Text(), "spec."+crd.SpecKey(key)) && slices.Contains(place, d.Version("v1").Get(key))
			}) {
				t.Errorf("no cause leads from spec.%s to the version's %s: %s", crd.SpecKey(key), key, reply.JSON())
			}
		}
	})
	t.Run("names and replicas are checked", func(t *testing.T) {
		d := widgetCRD(t, "v1", `versions: [{name: v1, served: true, storage: true, subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}},
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {replicas: {type: integer}}}}}}}]`)
		servertest.Install(t, server, d.Object, collection)
		for body, wantStored := range map[string]bool{
			"metadata: {name: a}, spec: {replicas: 1, unknown: 1}": true,
			"metadata: {generateName: a-}":                         true,
			"metadata: {name: Not_A_Name}":                         false,
			"metadata: {}":                                         false,
			"metadata: {name: b}, spec: {replicas: -1}":            false,
			"metadata: {name: c}, spec: {replicas: 2147483648}":    false,
		} {
			assertJudgedAlike(t, server, d, body, wantStored)
		}
	})
}
