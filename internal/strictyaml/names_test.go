package strictyaml_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/strictyaml"
)

var _ = DescribeTable("A suggestion is made only if it is near:", func(unknown, valid, hint string) {
	Expect(strictyaml.Suggest(unknown, strings.Fields(valid))).To(Equal(hint))
},
	Entry("two letters swapped", "pya", "pay", `did you mean "pay"?`),
	Entry("a slip", "countre", "counter cert", `did you mean "counter"? (valid: counter, cert)`),
	Entry("a part of the name", "tenant", "otherTenant", `did you mean "otherTenant"?`),
	Entry("another word", "compressed", "token-cmd timeout", "valid: token-cmd, timeout"),
	Entry("another short word", "red", "key", "valid: key"),
	Entry("many names", "nothing", "a b c d e f g h i j k l m n", "valid: a, b, c, d, e, f, g, h, i, j, k, l and 2 more"),
)
