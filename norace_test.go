//go:build !race

package tenure_test

const raceDetector = false
