package held

import (
	"fmt"
	"os"

	. "github.com/onsi/ginkgo/v2"
)

func note(text string) {
	file, _ := os.OpenFile(os.Getenv("NOTES"), os.O_APPEND|os.O_WRONLY, 0)
	defer file.Close()
	fmt.Fprint(file, text+" ")
}

var _ = BeforeSuite(func() { note("setup") })

var _ = Describe("it", Ordered, func() {
	It("a", func() { DeferCleanup(note, "cleanup"); note("a") })
	It("b", func() { note("bug") })
	PIt("c", func() {})
	It("d", Label("no-resync"), func() { note("bug") })
	It("e", Label("no-resync"), func() { note("e") })
	It("f", func() { note("f") })
})
