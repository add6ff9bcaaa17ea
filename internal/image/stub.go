package image

// StubID is the image id in the status of a stub's container. No content has it.
const StubID = "sha256:0000000000000000000000000000000000000000000000000000000000000000"
