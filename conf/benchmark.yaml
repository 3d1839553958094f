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
  generated: ${sizes.paper}

# Each paper's own graphs. docs/papers.md names the few that are left out.
paper_graphs:
  kcgpu: as-skitter,com-dblp,com-orkut,com-friendster,com-lj
  mce_gpu: "wiki-Talk,as-skitter,socfb-B-anon,soc-pokec-relationships,wiki-topcats,soc-livejournal,com-orkut,\
    soc-sinaweibo,aff-orkut-user2groups,web-ClueWeb09-50m,wiki-link,com-friendster"
  parsec: com-youtube,cit-Patents,soc-pokec-relationships,com-orkut,com-friendster
  rps: com-youtube,wiki-Talk,as-skitter,wiki-topcats,com-orkut
  pbe: com-dblp,${paper_graphs.rps}
  gsword: yeast,hprd,wordnet,cit-Patents,com-dblp,com-orkut,eu2005,uk2002
  ppr: com-youtube,soc-pokec-relationships,com-lj,com-orkut

graphs: ${sizes.${size}.graphs}
repeats: ${sizes.${size}.repeats}
repeat_seconds: ${sizes.${size}.repeat_seconds}
time_limit: ${sizes.${size}.time_limit}
