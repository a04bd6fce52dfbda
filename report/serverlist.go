package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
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
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(struct {
			Findings []Finding      `json:"findings"`
			Servers  []ListedServer `json:"servers"`
		}{FromErrors(errs), append([]ListedServer{}, servers...)})
	}
	if len(servers) == 0 {
		return nil
	}
	header, row := "VERSION\tSTATUS\tSOURCE\tPATH\n", "%s\t%s\t%s\t%s\n"
	if format == Markdown {
		header, row = "| Version | Status | Source | Path |\n|---|---|---|---|\n", "| %s | %s | %s | %s |\n"
	}
	var text strings.Builder
	text.WriteString(header)
	for _, server := range servers {
		fmt.Fprintf(&text, row, server.Version, server.Status, cmp.Or(server.Source, "-"), cmp.Or(Printable(server.Path), "-"))
	}
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(columns, text.String()); err != nil {
		return err
	}
	return columns.Flush()
}
