package manifest_test

import (
	"fmt"
	"log"

	"github.com/crdpatch/crdpatch/manifest"
)

func Example() {
	objects, err := manifest.Parse("settings.yaml", []byte(`apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
    # Read at start-up.
    colour: 'green'
`))
	if err != nil {
		log.Fatal(err)
	}
	objects[0].Root.Get("data").Set("debug", manifest.NewString("on"))
	fmt.Print(string(manifest.Write(objects)))
	// Output:
	// apiVersion: v1
	// kind: ConfigMap
	// metadata: {name: settings}
	// data:
	//     # Read at start-up.
	//     colour: 'green'
	//     debug: "on"
}
