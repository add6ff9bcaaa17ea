package setup

import . "github.com/onsi/ginkgo/v2"

var _ = BeforeSuite(func() { Fail("no cluster\nat all") })

var _ = AfterSuite(func() { panic("nothing to stop") })

var _ = It("never runs", func() {})
