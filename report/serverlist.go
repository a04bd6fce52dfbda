package report

import (
	"cmp"
	"io"
)

// Availability says whether an API server can be run.
type Availability string

// An Obtainable server is installed on first use.
const (
	Installed    Availability = "installed"
	Obtainable   Availability = "available"
	Unobtainable Availability = "unavailable"
)

// ListedServer is one line of the servers command's list.
type ListedServer struct {
	Version string       `json:"version"`
	Status  Availability `json:"status"`
	Source  string       `json:"source,omitempty"`
	Path    string       `json:"path,omitempty"`
}

// WriteServerList prints JSON, a Markdown table, or columns for any other format. Only JSON carries the faults.
func WriteServerList(w io.Writer, servers []ListedServer, errs []error, format Format) error {
	if format == JSON {
		return writeJSON(w, struct {
			Findings []Finding      `json:"findings"`
			Servers  []ListedServer `json:"servers"`
		}{FromErrors(errs), append([]ListedServer{}, servers...)})
	}
	p, rows := &page{}, [][]cell{{{text: "VERSION"}, {text: "STATUS"}, {text: "SOURCE"}, {text: "PATH"}}}
	var mdRows [][]string
	for _, server := range servers {
		source, path := cmp.Or(server.Source, "-"), cmp.Or(server.Path, "-")
		rows = append(rows, []cell{{text: server.Version}, {text: string(server.Status)}, {text: source}, {text: path}})
		mdRows = append(mdRows, []string{server.Version, string(server.Status), mdText(source), mdText(path)})
	}
	if format == Markdown {
		p.mdTable([]string{"Version", "Status", "Source", "Path"}, mdRows)
	} else if len(servers) > 0 {
		p.table("", rows)
	}
	_, err := io.WriteString(w, p.String())
	return err
}
