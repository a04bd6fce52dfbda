package source

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/crdpatch/crdpatch/internal/guard"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

func hasKustomization(dir string) bool {
	return slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// kustomize gives what `kustomize build` gives, in the text of the files that the objects came from.
func (r reader) kustomize(dir string) ([]*manifest.Object, error) {
	root, err := realPath(dir)
	if err != nil {
		return nil, r.unreadable(dir, err)
	}
	disk := &watchedDisk{FileSystem: filesys.MakeFsOnDisk(), reader: r, dir: dir, root: root, objects: map[string][]*manifest.Object{}, errs: map[string]error{}}
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	var built resmap.ResMap
	err = guard.Run(func() (err error) {
		built, err = krusty.MakeKustomizer(options).Run(disk, root)
		return err
	})
	if err != nil {
		if len(disk.errs) > 0 {
			return nil, disk.allFaults()
		}
		message := strings.ReplaceAll(err.Error(), root, r.label(dir))
		return nil, &report.InputError{File: r.label(dir), Message: "kustomize failed: " + message, Hint: kustomizeHint(message, r.label(dir))}
	}
	var objects []*manifest.Object
	files := map[string]string{}
	for _, item := range built.Resources() {
		object, err := disk.restore(item)
		if err != nil {
			return nil, err
		}
		// Files of one name in different folders cannot both keep it.
		if file, isTaken := files[object.RelativeName()]; isTaken && file != object.File() {
			object.SetFile("", "")
		}
		files[object.RelativeName()] = object.File()
		objects = append(objects, object)
	}
	return objects, r.prepare(objects)
}

func kustomizeHint(message, dir string) string {
	if !strings.Contains(message, "security; file") {
		return ""
	}
	if strings.HasPrefix(dir, gitPrefix) {
		dir = "DIR"
	}
	return "As in `kustomize build`, a kustomization may name no file outside its folder. " +
		"To lift that, pipe `kustomize build --load-restrictor LoadRestrictionsNone " + dir + "` to the input `-`."
}

// watchedDisk parses each file that kustomize reads, and has kustomize note where each object came from.
type watchedDisk struct {
	filesys.FileSystem
	reader reader
	// dir is the kustomization's folder as the user named it, and root its real path.
	dir, root string
	objects   map[string][]*manifest.Object
	// errs matter only if kustomize fails or takes objects from the file: it may be a ConfigMap's data.
	errs         map[string]error
	wantsOrigins bool
}

func (d *watchedDisk) allFaults() error {
	var errs []error
	for _, path := range slices.Sorted(maps.Keys(d.errs)) {
		errs = append(errs, d.errs[path])
	}
	return errors.Join(errs...)
}

func (d *watchedDisk) ReadFile(path string) ([]byte, error) {
	text, err := d.reader.text(path)
	data := []byte(text)
	if err != nil || !isManifest(path) && !isKustomization(path) {
		return data, err
	}
	name := path
	if relative, err := filepath.Rel(d.root, path); err == nil {
		name = d.reader.label(filepath.Join(d.dir, relative))
	}
	if isKustomization(path) {
		return d.kustomization(name, data, filepath.Dir(path) == d.root)
	}
	if d.objects[path], err = parseFile(name, text); err != nil && !errors.Is(err, manifest.ErrNoObject) {
		d.errs[path] = err
	}
	if errors.Is(err, manifest.ErrLimit) {
		return nil, err
	}
	return data, nil
}

func (d *watchedDisk) kustomization(name string, data []byte, isTop bool) ([]byte, error) {
	root, err := manifest.ParseNode(name, data)
	if err != nil {
		d.errs[name] = err
		return nil, err
	}
	if !isTop || len(root.Entries()) == 0 {
		return data, nil
	}
	asked := root.Get("buildMetadata").Items()
	d.wantsOrigins = slices.Contains(root.Get("buildMetadata").Texts(), types.OriginAnnotations)
	if d.wantsOrigins {
		return data, nil
	}
	return root.Set("buildMetadata", manifest.NewList(append(asked, manifest.NewString(types.OriginAnnotations))...)).JSON(), nil
}

// restore returns the source object of a built one, changed to equal it.
func (d *watchedDisk) restore(item *resource.Resource) (*manifest.Object, error) {
	origin, err := item.GetOrigin()
	if err == nil && !d.wantsOrigins {
		err = item.SetOrigin(nil)
	}
	if err != nil {
		return nil, err
	}
	path := ""
	if origin != nil && origin.Repo == "" && origin.Path != "" {
		path, _ = realPath(filepath.Join(d.root, origin.Path))
	}
	if err := d.errs[path]; err != nil {
		return nil, err
	}
	text, err := item.MarshalJSON()
	if err != nil {
		return nil, &report.InputError{File: d.reader.label(d.dir), Message: item.GetName() + ": " + err.Error()}
	}
	root, err := manifest.ParseNode(d.reader.label(d.dir), text)
	if err != nil {
		return nil, err
	}
	built := &manifest.Object{Root: root}
	source := likeliestSource(d.objects[path], built)
	if source == nil {
		return built, nil
	}
	source = source.Clone()
	source.Root.Adopt(root)
	return source, nil
}

// likeliestSource allows for a prefix or suffix on the name. A wrong guess costs only the layout.
func likeliestSource(candidates []*manifest.Object, built *manifest.Object) *manifest.Object {
	var best *manifest.Object
	bestScore := -1
	for _, candidate := range candidates {
		score := 0
		if strings.Contains(built.Name(), candidate.Name()) {
			score = len(candidate.Name())
		}
		if candidate.Kind() == built.Kind() && score > bestScore {
			best, bestScore = candidate, score
		}
	}
	return best
}
