// Package coverage collects Go's counters from pods, and works out what the tests ran.
package coverage

import (
	"bytes"
	"context"
	cryptorand "crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/portforward"
)

const (
	// These are as in internal/image/coveragent, which has the protocol.
	firstPort, ports = 61400, 16
	// searchLimit ends the search in a container that runs some other program of its image.
	searchLimit = 10 * time.Second
	answerLimit = 10 * time.Second
)

// Collector keeps a connection to each instrumented process, and its latest counters.
type Collector struct {
	// Token is in the images, so pods from before this run neither stay nor count.
	Token string

	mu        sync.Mutex
	images    image.Set
	ran       map[string]bool
	searched  map[string]bool
	searches  sync.WaitGroup
	processes []*program
	following sync.Once
}

type program struct {
	conn io.ReadWriteCloser
	// answered gets a value for each answer, and is closed with the connection.
	answered       chan struct{}
	meta, counters []byte
}

// New returns one for a single run.
func New() *Collector {
	return &Collector{Token: cryptorand.Text(), ran: map[string]bool{}, searched: map[string]bool{}}
}

// Follow looks for the images' containers until ctx ends. A later call adds images.
func (c *Collector) Follow(ctx context.Context, client *kube.Client, images image.Set) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.images = append(c.images, images...)
	c.following.Do(func() { go client.EachPod(ctx, func(pod *corev1.Pod) { c.notice(ctx, client, pod) }) })
}

func (c *Collector) notice(ctx context.Context, client *kube.Client, pod *corev1.Pod) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			built, isOurs := c.images.Running(container.Image)
			if isOurs && container.Name == status.Name && status.State.Running != nil && c.searched != nil && !c.searched[status.ContainerID] {
				c.searched[status.ContainerID] = true
				c.searches.Go(func() {
					c.search(ctx, client, types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}, built.Name)
				})
			}
		}
	}
}

// search takes the first process of the pod that has no collector yet.
func (c *Collector) search(ctx context.Context, client *kube.Client, pod types.NamespacedName, imageName string) {
	limited, cancel := context.WithTimeout(ctx, searchLimit)
	defer cancel()
	_ = kube.Poll(limited, func() (bool, error) {
		for port := int32(firstPort); port < firstPort+ports; port++ {
			conn, err := portforward.DialPod(client, portforward.Endpoint{Pod: pod, Port: port})
			if err != nil {
				_, err = client.Typed.CoreV1().Pods(pod.Namespace).Get(limited, pod.Name, metav1.GetOptions{})
				return false, err
			}
			stop := context.AfterFunc(limited, func() { _ = conn.Close() })
			_, _ = io.WriteString(conn, c.Token) // reading fails too
			kind, meta, err := readFrame(conn)
			if stop() && err == nil && kind == 'M' {
				c.adopt(ctx, &program{conn: conn, answered: make(chan struct{}, 1), meta: meta}, imageName)
				return true, nil
			}
			_ = conn.Close()
		}
		return false, nil
	})
}

func (c *Collector) adopt(ctx context.Context, p *program, imageName string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.processes, c.ran[imageName] = append(c.processes, p), true
	go func() {
		defer close(p.answered)
		defer func() { _ = p.conn.Close() }()
		defer context.AfterFunc(ctx, func() { _ = p.conn.Close() })()
		for kind, counters, err := readFrame(p.conn); err == nil; kind, counters, err = readFrame(p.conn) {
			c.mu.Lock()
			p.counters = counters
			c.mu.Unlock()
			if kind == '!' {
				_, _ = p.conn.Write([]byte{kind})
			} else if kind == '?' && len(p.answered) == 0 {
				p.answered <- struct{}{}
			}
		}
	}()
}

func readFrame(from io.Reader) (kind byte, data []byte, err error) {
	var header [5]byte
	if _, err := io.ReadFull(from, header[:]); err != nil {
		return 0, nil, err
	}
	var body bytes.Buffer
	_, err = io.CopyN(&body, from, int64(binary.BigEndian.Uint32(header[1:])))
	return header[0], body.Bytes(), err
}

// save asks each process that still runs for its counters, and writes all as Go would have.
func (c *Collector) save(ctx context.Context, dir string) (saved int, err error) {
	c.mu.Lock()
	c.searched = nil
	c.mu.Unlock()
	c.searches.Wait()
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	for _, p := range c.processes {
		_, _ = p.conn.Write([]byte{'?'})
		select {
		case <-p.answered:
		case <-ctx.Done():
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// The header of the meta-data has its hash here.
	const hashFrom, hashTo = 24, 40
	for i, p := range c.processes {
		if len(p.meta) >= hashTo && p.counters != nil {
			hash := hex.EncodeToString(p.meta[hashFrom:hashTo])
			saved, err = saved+1, errors.Join(err,
				os.WriteFile(filepath.Join(dir, "covmeta."+hash), p.meta, 0o600),
				os.WriteFile(filepath.Join(dir, fmt.Sprintf("covcounters.%s.%d.1", hash, i+1)), p.counters, 0o600))
		}
	}
	return saved, err
}
