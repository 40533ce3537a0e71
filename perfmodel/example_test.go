package perfmodel_test

import (
	"context"
	"fmt"
	"log"

	"github.com/trine-hpc/trine/perfmodel"
)

func ExampleProfile_PredictCG() {
	profile, err := perfmodel.ReadProfile("testdata/version1.json") // from trine calibrate
	if err != nil {
		log.Fatal(err)
	}
	problem, err := perfmodel.Grid(200)
	if err != nil {
		log.Fatal(err)
	}
	forecast, err := profile.PredictCG(context.Background(), problem, []int{1, 2}, perfmodel.Iterations(500))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(forecast.Rows, "rows are solved fastest on", forecast.Fastest, "ranks")
	// Output: 8000000 rows are solved fastest on 2 ranks
}
