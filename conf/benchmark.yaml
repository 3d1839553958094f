# @package _global_
# What the presets share: the graphs and the limits at each size.
sizes:
  smoke:
    graphs: kron-4
    repeats: 1
    repeat_seconds: 1
    time_limit: 60
  default:
    graphs: kron-16,social-18
    repeats: 5
    repeat_seconds: 0.5
    time_limit: 5
  paper:
    graphs: com-dblp,as-skitter,com-lj,com-orkut
    repeats: 5
    repeat_seconds: 600
    time_limit: 3600

graphs: ${sizes.${size}.graphs}
repeats: ${sizes.${size}.repeats}
repeat_seconds: ${sizes.${size}.repeat_seconds}
time_limit: ${sizes.${size}.time_limit}
