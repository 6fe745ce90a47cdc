package workload

import (
	"cmp"
	"io"

	"github.com/tenure-gc/tenure"
)

func window[W tenure.Width](heap *tenure.Heap, args *arguments, _ io.Writer) (sum int64, err error) {
	size, ops := args.sizeAndOps("MESSAGES")
	messages, messageErr := tenure.ArrayLayoutOf[byte](heap)
	rings, ringErr := tenure.ArrayLayoutOf[tenure.Slot[tenure.Array[byte], W]](heap)
	if err := cmp.Or(args.done(), messageErr, ringErr); err != nil {
		return 0, err
	}
	err = heap.Do(func(m *tenure.Mutator) error {
		ring := tenure.Keep(m, rings.New(m, size))
		for i := range ops {
			slot := i % size
			if old := ring.Get().At(slot).Get(m); old != nil {
				sum += int64(old.Len()) + int64(*old.At(old.Len() - 1))
			}
			length := 64 + i*31%1024
			if i%50_000 == 0 {
				length = 4 << 20
			}
			message := messages.New(m, length)
			fill(tenure.View(message), byte(i))
			ring.Get().At(slot).Set(m, message)
		}
		return nil
	})
	return sum, err
}

// fill is Java's Arrays.fill. Go's compiler would store a byte at a time.
func fill(message []byte, b byte) {
	for i := range min(len(message), 8) {
		message[i] = b
	}
	for done := 8; done < len(message); done *= 2 {
		copy(message[done:], message[:done])
	}
}
