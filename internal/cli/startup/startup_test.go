package startup

import (
	"os"
	"runtime"
	"runtime/metrics"
	"testing"
)

func percent() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestOnlyTheFirstCollectionIsPutOff(t *testing.T) {
	if os.Getenv("GOGC") != "" {
		t.Skip("GOGC is set")
	}
	if atStart != patient {
		t.Fatalf("GOGC starts at %d", atStart)
	}
	for collections := 0; percent() != usual; collections++ {
		if runtime.GC(); collections == 1000 {
			t.Fatalf("GOGC stays at %d", percent())
		}
	}
}

var atStart uint64

func TestMain(m *testing.M) {
	atStart = percent()
	m.Run()
}
