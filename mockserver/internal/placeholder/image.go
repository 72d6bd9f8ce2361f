// Package placeholder makes real images and PDFs that show nothing but the id of their execution.
package placeholder

import (
	"bytes"
	"hash/crc32"
	"image"
	"image/color"
	"slices"
	"strings"
)

// MaxPixels bounds the area of an image.
const MaxPixels = 4096 * 4096

// A picture is a coloured ground on which the last digits of an id stand, each in 3 by 5 cells.
const (
	digits, digitWidth, digitHeight = 8, 3, 5
	cellsPerDigit                   = digitWidth * digitHeight
)

// glyphs draws the hexadecimal digits: an octal digit is a row, and a bit a cell.
var glyphs = [16]uint16{
	0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71111,
	0o75757, 0o75717, 0o25755, 0o65656, 0o34443, 0o65556, 0o74747, 0o74744,
}

// colours returns the colour of the ground, and then that of each cell.
func colours(id string) []color.RGBA {
	sum := crc32.ChecksumIEEE([]byte(id))
	ground := color.RGBA{R: 24 + uint8(sum)/2, G: 24 + uint8(sum>>8)/2, B: 24 + uint8(sum>>16)/2, A: 255}
	all := slices.Repeat([]color.RGBA{ground}, 1+digits*cellsPerDigit)
	for digit, char := range []byte(id[max(len(id)-digits, 0):]) {
		glyph := glyphs[max(strings.IndexByte("0123456789abcdef", char), 0)]
		for cell := range cellsPerDigit {
			if glyph>>(cellsPerDigit-1-cell)&1 == 1 {
				all[1+digit*cellsPerDigit+cell] = color.RGBA{R: 255, G: 255, B: 255, A: 255}
			}
		}
	}
	return all
}

// layout returns, for each pixel of a picture, the index of its colour.
func layout(size image.Point) []byte {
	pixels := make([]byte, size.X*size.Y)
	const columns = digits*(digitWidth+1) - 1
	side := min(size.X/(columns+12), size.Y/(digitHeight+2))
	corner := size.Sub(image.Pt(columns, digitHeight).Mul(side)).Div(2)
	for i := range digits * cellsPerDigit {
		digit, cell := i/cellsPerDigit, i%cellsPerDigit
		at := corner.Add(image.Pt(digit*(digitWidth+1)+cell%digitWidth, cell/digitWidth).Mul(side))
		row := bytes.Repeat([]byte{byte(1 + i)}, side)
		for y := range side {
			copy(pixels[(at.Y+y)*size.X+at.X:], row)
		}
	}
	return pixels
}
