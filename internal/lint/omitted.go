package lint

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// omittedZero finds the keys that the server leaves out of the CRD that it returns: those whose Go field
// has omitempty, is no pointer, and holds its zero value.
func (r *review) omittedZero() {
	spec := reflect.TypeFor[apiextensionsv1.CustomResourceDefinitionSpec]()
	if r.Written.APIVersion() != manifest.CRDV1 {
		spec = reflect.TypeFor[v1beta1.CustomResourceDefinitionSpec]()
	}
	walk := omissions{fields: map[reflect.Type]map[string]reflect.StructField{}}
	walk.visit(r.Written.Root.Get("metadata"), reflect.TypeFor[metav1.ObjectMeta]())
	walk.visit(r.Written.Spec(), spec)
	for _, node := range walk.found {
		// An upgrade from v1beta1 needs this one: without it, the stored true would stay.
		if node == r.Written.Spec("preserveUnknownFields") {
			continue
		}
		r.warn(node, report.Finding{
			Rule: finding.OmittedZero, Keyword: node.Key, Subject: placeOf(r.Written.Root, node),
			Message: fmt.Sprintf("the server leaves out %s: %s, so Argo CD and its kin show the CRD out of sync", node.Key, node.JSON()),
			Hint:    "Delete the key.", Fixes: r.fixInOriginal("Remove "+node.Key, node, finding.RemoveNode),
		})
	}
}

// placeOf spells the keys that lead to a node. A list's item goes by its name or value where it can, so that the text survives a new item before it.
func placeOf(root, node *manifest.Node) string {
	keys := finding.KeysTo(root, node)
	for at, key := range keys {
		if index, err := strconv.Atoi(key); err == nil && root.Is(manifest.List) {
			root = root.Children[index]
			keys[at] = cmp.Or(root.Get("name").Text(), root.Text(), key)
			continue
		}
		root = root.Get(key)
	}
	return strings.Join(keys, "/")
}

// omissions walks a CRD beside the Go types that the server decodes it into.
type omissions struct {
	fields map[reflect.Type]map[string]reflect.StructField
	found  []*manifest.Node
}

func (o *omissions) visit(node *manifest.Node, typ reflect.Type) {
	switch typ.Kind() {
	case reflect.Pointer:
		o.visit(node, typ.Elem())
	case reflect.Slice, reflect.Map:
		for _, child := range node.Children {
			o.visit(child, typ.Elem())
		}
	case reflect.Struct:
		// items and additionalProperties hold a schema in a struct that decodes itself.
		if inner, ok := o.fieldsOf(typ)[""]; ok && inner.Name == "Schema" {
			o.visit(node, inner.Type)
			return
		}
		for _, entry := range node.Entries() {
			field, isKnown := o.fieldsOf(typ)[entry.Key]
			kind := field.Type
			switch {
			case !isKnown:
			case isEmpty(entry) && kind.Kind() != reflect.Pointer && kind.Kind() != reflect.Struct && strings.Contains(field.Tag.Get("json"), ",omitempty"):
				o.found = append(o.found, entry)
			case len(entry.Children) > 0:
				o.visit(entry, kind)
			}
		}
	default:
	}
}

// fieldsOf returns a struct's fields by their names in JSON.
func (o *omissions) fieldsOf(typ reflect.Type) map[string]reflect.StructField {
	if o.fields[typ] == nil {
		o.fields[typ] = map[string]reflect.StructField{}
		for field := range typ.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" || field.Name == "Schema" {
				o.fields[typ][name] = field
			}
		}
	}
	return o.fields[typ]
}

// isEmpty is true of [], {}, "", 0 and false. A null is no value at all, and GitOps tools take it so.
func isEmpty(node *manifest.Node) bool {
	switch node.Kind {
	case manifest.List, manifest.Map:
		return len(node.Children) == 0
	case manifest.Number:
		return node.Value == "0"
	case manifest.String:
		return node.Value == ""
	default:
		return node.IsFalse()
	}
}
