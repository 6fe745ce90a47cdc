package tenure_test

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// panicOf returns what f panics with, or nil.
func panicOf(f func()) (fault any) {
	defer func() { fault = recover() }()
	f()
	return nil
}
