package mem

import (
	"errors"
	"os"
)

func mapFile(*os.File, Range, bool) error { return errors.ErrUnsupported }
