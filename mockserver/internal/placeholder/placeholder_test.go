package placeholder

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestPlaceholder(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "placeholder")
}

var _ = DescribeTable("A decoder sees the colours of the id, at any size",
	func(encode func(string, image.Point) []byte, decode func(*bytes.Reader) (image.Image, error), block int) {
		random := rand.New(rand.NewPCG(1, 2))
		for i := range 40 {
			id, size := fmt.Sprintf("task_%016x", random.Uint64()), image.Pt(1+random.IntN(20*i+1), 1+random.IntN(4*i+1))
			picture, err := decode(bytes.NewReader(encode(id, size)))
			Expect(err).NotTo(HaveOccurred())
			Expect(picture.Bounds().Size()).To(Equal(size))

			blocks, palette, furthest := size.Add(image.Pt(block-1, block-1)).Div(block), colours(id), 0
			for at, index := range layout(blocks) {
				got, want := color.RGBAModel.Convert(picture.At(at%blocks.X*block, at/blocks.X*block)).(color.RGBA), palette[index]
				for _, off := range []int{int(got.R) - int(want.R), int(got.G) - int(want.G), int(got.B) - int(want.B)} {
					furthest = max(furthest, off, -off)
				}
			}
			Expect(furthest).To(BeNumerically("<=", 2), "%s at %v", id, size)
		}
	},
	Entry("PNG", PNG, func(r *bytes.Reader) (image.Image, error) { return png.Decode(r) }, 1),
	Entry("JPEG", JPEG, func(r *bytes.Reader) (image.Image, error) { return jpeg.Decode(r) }, 8),
)
