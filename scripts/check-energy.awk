# Passes on the output of `latflow taylor-green`, and checks its energy at time 3 against the 512^3
# spectral run at Re 1600 published for the First International Workshop on High-Order CFD Methods.
BEGIN { published = "0.123023878593"; tolerance = 5e-4 }
{ print }
$1 == "energy" && $2 == 3 { energy = $3 }
END {
  error = energy / published - 1
  agrees = energy ~ /^0\.[0-9]+$/ && error <= tolerance && -error <= tolerance
  printf "The published energy at time 3 is %s: off by %.1e, relatively. %s\n",
    published, error, agrees ? "OK" : "FAILED"
  exit !agrees
}
