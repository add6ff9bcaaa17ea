package cri

import (
	"bytes"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// watchForStuckFolder explains the error that a program prints when it cannot remove a folder of its image.
func (s *service) watchForStuckFolder(c *container) {
	if !s.Storage.StuckFolders {
		return
	}
	var warned atomic.Bool
	others := c.console.observe
	c.console.observe = func(output []byte) {
		if others != nil {
			others(output)
		}
		isStuck := bytes.Contains(output, []byte("nput/output error")) || bytes.Contains(output, []byte("I/O error"))
		if isStuck && !warned.Swap(true) {
			s.warnOfStorage(c, "printed an I/O error")
		}
	}
}

// explainFailure looks for a cause in the node's storage, before the kubelet hears that a container has failed.
func (s *service) explainFailure(c *container, reason string) {
	if reason == "OOMKilled" && s.Storage.Obstacle != "" {
		s.warnOfStorage(c, "ran out of memory")
	}
	s.checkDisk(true)
}

func (s *service) warnOfStorage(c *container, symptom string) {
	pod := c.sandbox.config.GetMetadata()
	reference := &corev1.ObjectReference{
		APIVersion: "v1", Kind: "Pod", Namespace: pod.GetNamespace(), Name: pod.GetName(), UID: types.UID(pod.GetUid()),
	}
	s.Events.Eventf(reference, corev1.EventTypeWarning, "FilesInMemory",
		"the container %s %s, and this may be why: %s", c.config.GetMetadata().GetName(), symptom, s.Storage.Limitation())
}
