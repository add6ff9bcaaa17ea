package crash

import . "github.com/onsi/ginkgo/v2"

var _ = It("crashes", func() {
	go func() { panic("in the background") }()
	select {}
})
