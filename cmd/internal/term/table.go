package term

import (
	"io"
	"strings"
)

// Table writes rows under a header, in columns. On a terminal the last column is cut to fit.
func Table(w io.Writer, header []string, rows [][]string) {
	widths := make([]int, len(header))
	rows = append([][]string{header}, rows...)
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], Width(Line(cell)))
		}
	}
	columns, _ := Size(w)
	style, ink := StyleOf(w), Bold
	var out strings.Builder
	for _, row := range rows {
		var line string
		for i, cell := range row[:len(row)-1] {
			line += Pad(Line(cell), widths[i]+2)
		}
		last := Line(row[len(row)-1])
		if columns > 0 {
			last = Fit(last, max(20, columns-Width(line)))
		}
		out.WriteString(style.Paint(ink, strings.TrimRight(line+last, " ")) + "\n")
		ink = Plain
	}
	_, _ = io.WriteString(w, out.String())
}
