package placeholder

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"slices"
	"sync"
)

// paletteAt is where the palette's chunk has its name: after the signature, the header's chunk and its own length.
const paletteAt = 8 + 25 + 4

// PNG returns a picture of that size. All of one size have the same pixels, and differ in their palettes,
// so only the first needs to be compressed.
func PNG(id string, size image.Point) []byte {
	file := slices.Clone(blankPNG(size))
	chunk := file[paletteAt:]
	end := len("PLTE")
	for _, c := range colours(id) {
		end += copy(chunk[end:], []byte{c.R, c.G, c.B})
	}
	binary.BigEndian.PutUint32(chunk[end:], crc32.ChecksumIEEE(chunk[:end]))
	return file
}

const maxBlanks = 256

var blanks = struct {
	drawing sync.Mutex // keeps large canvases to one at a time
	sync.Mutex
	bySize map[image.Point][]byte
}{bySize: map[image.Point][]byte{}}

func blankPNG(size image.Point) []byte {
	if file := knownBlank(size); file != nil {
		return file
	}
	blanks.drawing.Lock()
	defer blanks.drawing.Unlock()
	if file := knownBlank(size); file != nil {
		return file
	}
	canvas := &image.Paletted{
		Pix: layout(size), Stride: size.X, Rect: image.Rectangle{Max: size},
		Palette: slices.Repeat(color.Palette{color.Black}, 1+digits*cellsPerDigit),
	}
	var file bytes.Buffer
	_ = png.Encode(&file, canvas) // a buffer takes every write
	blanks.Lock()
	defer blanks.Unlock()
	if len(blanks.bySize) == maxBlanks {
		clear(blanks.bySize)
	}
	blanks.bySize[size] = file.Bytes()
	return file.Bytes()
}

func knownBlank(size image.Point) []byte {
	blanks.Lock()
	defer blanks.Unlock()
	return blanks.bySize[size]
}
