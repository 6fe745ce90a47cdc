package mem

import (
	"errors"
	"os"
)

func mapFile(*os.File, Range, sharing) error { return errors.ErrUnsupported }
