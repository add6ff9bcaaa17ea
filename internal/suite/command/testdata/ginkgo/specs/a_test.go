package specs

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
)

var _ = Describe("widget", func() {
	attempts := 0
	It("passes", Label("fast"), func() { GinkgoWriter.Println("--- FAIL: TestOther (0.00s)\nFAIL") })
	It("fails", func() {
		Fail("want 1\ngot 2")
	})
	It("panics", func() {
		var sizes map[string]int
		sizes["a"] = 1
	})
	It("hangs", func(ctx SpecContext) { <-ctx.Done() }, SpecTimeout(10*time.Millisecond))
	PIt("is pending", func() {})
	It("skips", func() { Skip("not today") })
	It("is flaky", FlakeAttempts(2), func() {
		if attempts++; attempts == 1 {
			Fail("not yet")
		}
	})
	When("unprepared", func() {
		BeforeEach(func() { Fail("no fixture") })
		It("never runs", func() {})
	})
})
