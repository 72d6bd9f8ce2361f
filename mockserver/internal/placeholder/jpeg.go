package placeholder

import (
	"bytes"
	"image"
	"image/color"
	"math/bits"
)

// JPEG returns a picture of that size, as a baseline JPEG (ITU-T T.81).
//
// Each block of 8 by 8 pixels has one colour, so it is only its difference from the block before. Writing
// that directly is some fifty times faster than package image/jpeg, which transforms every block.
func JPEG(id string, size image.Point) []byte {
	file := jpegFile{bytes: append(make([]byte, 0, 1024+size.X*size.Y/64), 0xFF, 0xD8)}
	file.segment(0xE0, []byte("JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00")...)
	file.segment(0xFE, []byte(id)...) // a small picture has no room for its digits
	// With a quantizer of 8, a block's first coefficient is its value less 128.
	file.segment(0xDB, append([]byte{0}, bytes.Repeat([]byte{8}, 64)...)...)
	file.segment(0xC0, 8, byte(size.Y>>8), byte(size.Y), byte(size.X>>8), byte(size.X),
		3, 1, 0x11, 0, 2, 0x11, 0, 3, 0x11, 0)
	// No difference is 0, and one of n bits is 10000 plus n-1. The end of a block is 0.
	file.segment(0xC4, 0x00, 1, 0, 0, 0, 8, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8)
	file.segment(0xC4, 0x10, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
	file.segment(0xDA, 3, 1, 0, 2, 0, 3, 0, 0, 63, 0)

	var palette [][3]uint8
	for _, c := range colours(id) {
		y, cb, cr := color.RGBToYCbCr(c.R, c.G, c.B)
		palette = append(palette, [3]uint8{y, cb, cr})
	}
	before := [3]uint8{128, 128, 128}
	for _, index := range layout(size.Add(image.Pt(7, 7)).Div(8)) {
		if palette[index] == before {
			file.put(0, 6)
			continue
		}
		for component, value := range palette[index] {
			file.block(int(value) - int(before[component]))
		}
		before = palette[index]
	}
	file.put(0x7F, 7) // fills the last byte
	return append(file.bytes, 0xFF, 0xD9)
}

type jpegFile struct {
	bytes []byte
	// pending has, at its low end, count bits that do not fill a byte yet.
	pending, count int
}

func (f *jpegFile) segment(marker byte, content ...byte) {
	f.bytes = append(append(f.bytes, 0xFF, marker, 0, byte(2+len(content))), content...)
}

func (f *jpegFile) block(difference int) {
	length := bits.Len(uint(max(difference, -difference)))
	if length == 0 {
		f.put(0, 2)
		return
	}
	if difference < 0 {
		difference += 1<<length - 1
	}
	f.put(0b10000+length-1, 5)
	f.put(difference<<1, length+1)
}

func (f *jpegFile) put(code, length int) {
	f.pending = f.pending<<length | code
	for f.count += length; f.count >= 8; f.count -= 8 {
		next := byte(f.pending >> (f.count - 8))
		f.bytes = append(f.bytes, next)
		if next == 0xFF {
			f.bytes = append(f.bytes, 0) // or it would start a marker
		}
	}
}
