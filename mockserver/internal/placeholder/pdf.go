package placeholder

import (
	"bytes"
	"fmt"
	"strings"
)

// Paper describes a PDF. Lengths are in points.
type Paper struct {
	Width, Height float64
	Pages         int
	// Padding is how many bytes of white space make the file larger.
	Padding int
}

// PDF returns a document whose pages each show id and their number.
func PDF(id string, paper Paper) []byte {
	const catalog, pageTree, font, firstPage = 1, 2, 3, 4
	file := pdfFile{}
	file.Grow(1024 + 512*paper.Pages + paper.Padding)
	file.WriteString("%PDF-1.4\n%\xE2\xE3\xCF\xD3\n")

	var kids []byte
	for page := range paper.Pages {
		kids = fmt.Appendf(kids, "%d 0 R ", firstPage+2*page)
	}
	file.object("<< /Type /Catalog /Pages %d 0 R >>", pageTree)
	file.object("<< /Type /Pages /Kids [%s] /Count %d /MediaBox [0 0 %.2f %.2f] /Resources << /Font << /F %d 0 R >> >> >>",
		kids, paper.Pages, paper.Width, paper.Height, font)
	file.object("<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>")
	for page := range paper.Pages {
		size := paper.Width / 24
		text := fmt.Sprintf("BT /F %.2f Tf %.2f %.2f Td <%x> Tj 0 %.2f Td (Placeholder page %d of %d) Tj ET",
			size, 2*size, paper.Height/2, id, -1.5*size, page+1, paper.Pages)
		file.object("<< /Type /Page /Parent %d 0 R /Contents %d 0 R >>", pageTree, firstPage+2*page+1)
		file.object("<< /Length %d >>\nstream\n%s\nendstream", len(text), text)
	}
	for line := strings.Repeat(" ", min(paper.Padding, 255)) + "\n"; paper.Padding > 0; paper.Padding -= len(line) {
		file.WriteString(line)
	}

	table := file.Len()
	fmt.Fprintf(&file, "xref\n0 %d\n0000000000 65535 f \n", len(file.offsets)+1)
	for _, offset := range file.offsets {
		fmt.Fprintf(&file, "%010d 00000 n \n", offset)
	}
	fmt.Fprintf(&file, "trailer\n<< /Size %d /Root %d 0 R >>\nstartxref\n%d\n%%%%EOF\n",
		len(file.offsets)+1, catalog, table)
	return file.Bytes()
}

type pdfFile struct {
	bytes.Buffer
	offsets []int
}

// object appends the next object. They are numbered from 1.
func (f *pdfFile) object(format string, args ...any) {
	f.offsets = append(f.offsets, f.Len())
	fmt.Fprintf(f, "%d 0 obj\n", len(f.offsets))
	fmt.Fprintf(f, format, args...)
	f.WriteString("\nendobj\n")
}
