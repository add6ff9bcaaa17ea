package coverage

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/portforward"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

const (
	// searchTimeout ends the search in a container that runs some other program of its image.
	searchTimeout = 10 * time.Second
	replyTimeout  = 10 * time.Second
)

// collector connects to the agent of each instrumented process in the cluster.
type collector struct {
	// token is built into the images, so that pods from before this run are replaced and do not count.
	token      string
	startWatch sync.Once
	searches   sync.WaitGroup

	mu     sync.Mutex
	images imageset.Set
	// searched has container ids.
	searched map[string]bool
	// stopped says that no more searches may start.
	stopped bool
	agents  []*agent
}

func newCollector() *collector {
	return &collector{token: rand.Text(), searched: map[string]bool{}}
}

// follow looks for the images' containers until ctx ends. A later call adds images.
func (c *collector) follow(ctx context.Context, client *kube.Client, images imageset.Set) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.images = append(c.images, images...)
	c.startWatch.Do(func() {
		go client.EachPod(ctx, func(pod *corev1.Pod) { c.searchNewContainers(ctx, client, pod) })
	})
}

func (c *collector) searchNewContainers(ctx context.Context, client *kube.Client, pod *corev1.Pod) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return
	}
	imageOf := map[string]string{}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		imageOf[container.Name] = container.Image
	}
	name := types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		built, isOurs := c.images.Running(imageOf[status.Name])
		if isOurs && status.State.Running != nil && !c.searched[status.ContainerID] {
			c.searched[status.ContainerID] = true
			c.searches.Go(func() { c.search(ctx, client, name, built.Name) })
		}
	}
}

// search connects to the first agent in the pod that has no collector yet.
func (c *collector) search(ctx context.Context, client *kube.Client, pod types.NamespacedName, imageName string) {
	searching, cancel := loadaware.WithTimeout(ctx, searchTimeout)
	defer cancel()
	// It is no error to find none.
	_ = kube.Poll(searching, func() (bool, error) {
		for port := int32(firstPort); port < firstPort+portCount; port++ {
			conn, err := portforward.DialPod(client, portforward.Endpoint{Pod: pod, Port: port})
			if err != nil {
				// Try again for as long as the pod exists.
				_, err = client.Typed.CoreV1().Pods(pod.Namespace).Get(searching, pod.Name, metav1.GetOptions{})
				return false, err
			}
			if found, ok := handshake(searching, conn, c.token); ok {
				found.imageName = imageName
				c.add(ctx, found)
				return true, nil
			}
		}
		return false, nil
	})
}

func (c *collector) add(ctx context.Context, found *agent) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.agents = append(c.agents, found)
	go found.receive(ctx)
}

// ran reports whether a process of the image has been found.
func (c *collector) ran(imageName string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.agents, func(a *agent) bool { return a.imageName == imageName })
}

// save asks each process that still runs for its counters, and writes those of all
// into dir. It returns how many processes had any.
func (c *collector) save(ctx context.Context, dir string) (int, error) {
	c.mu.Lock()
	c.stopped = true
	c.mu.Unlock()
	c.searches.Wait()

	ctx, cancel := loadaware.WithTimeout(ctx, replyTimeout)
	defer cancel()
	saved := 0
	for _, a := range c.agents {
		a.refresh(ctx)
		if !a.hasData() {
			continue
		}
		saved++
		if err := a.writeFiles(dir, saved); err != nil {
			return 0, err
		}
	}
	return saved, nil
}
