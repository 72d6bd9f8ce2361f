// Package placeholder makes real images and PDFs that show nothing but the id of their execution.
package placeholder

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"slices"
	"strings"
	"sync"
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

// paint gives each cell among pixels, which are a byte each, the value that shade has for its colour's index.
func paint(pixels []byte, size image.Point, shade func(index int) byte) {
	const columns = digits*(digitWidth+1) - 1
	side := min(size.X/(columns+12), size.Y/(digitHeight+2))
	corner := size.Sub(image.Pt(columns, digitHeight).Mul(side)).Div(2)
	for i := range digits * cellsPerDigit {
		digit, cell := i/cellsPerDigit, i%cellsPerDigit
		at := corner.Add(image.Pt(digit*(digitWidth+1)+cell%digitWidth, cell/digitWidth).Mul(side))
		row := bytes.Repeat([]byte{shade(1 + i)}, side)
		for y := range side {
			copy(pixels[(at.Y+y)*size.X+at.X:], row)
		}
	}
}

// PNG returns a picture of that size. All of one size have the same pixels, and differ in their palettes,
// so only the first needs to be compressed.
func PNG(id string, size image.Point) []byte {
	file := slices.Clone(blankPNG(size))
	chunk := file[bytes.Index(file, []byte("PLTE")):]
	end := len("PLTE")
	for _, c := range colours(id) {
		end += copy(chunk[end:], []byte{c.R, c.G, c.B})
	}
	binary.BigEndian.PutUint32(chunk[end:], crc32.ChecksumIEEE(chunk[:end]))
	return file
}

const maxBlanks = 256

var blanks = struct {
	sync.Mutex // also keeps large canvases to one at a time
	bySize     map[image.Point][]byte
}{bySize: map[image.Point][]byte{}}

func blankPNG(size image.Point) []byte {
	blanks.Lock()
	defer blanks.Unlock()
	if file := blanks.bySize[size]; file != nil {
		return file
	}
	canvas := image.NewPaletted(image.Rectangle{Max: size}, slices.Repeat(color.Palette{color.Black}, 1+digits*cellsPerDigit))
	paint(canvas.Pix, size, func(index int) byte { return byte(index) })
	var file bytes.Buffer
	_ = png.Encode(&file, canvas) // a buffer takes every write
	if len(blanks.bySize) == maxBlanks {
		clear(blanks.bySize)
	}
	blanks.bySize[size] = file.Bytes()
	return file.Bytes()
}

// canvases bounds the memory of JPEGs that are being drawn.
var canvases = make(chan struct{}, 4)

// JPEG returns a picture of that size, in grey.
func JPEG(id string, size image.Point) []byte {
	canvases <- struct{}{}
	defer func() { <-canvases }()
	palette := colours(id)
	grey := func(index int) byte { return color.GrayModel.Convert(palette[index]).(color.Gray).Y }
	canvas := &image.Gray{Pix: bytes.Repeat([]byte{grey(0)}, size.X*size.Y), Stride: size.X, Rect: image.Rectangle{Max: size}}
	paint(canvas.Pix, size, grey)
	var file bytes.Buffer
	_ = jpeg.Encode(&file, canvas, nil) // a buffer takes every write
	// A tiny picture has no room for digits, so a comment holds the id as well.
	return slices.Insert(file.Bytes(), 2, append([]byte{0xFF, 0xFE, 0, byte(2 + len(id))}, id...)...)
}
