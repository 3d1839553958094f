# The graphs that gpm knows by name. `file` is an address below that of `site`, which is SNAP's unless it says otherwise.
# `counts` are those of the simple undirected graph; docs/graphs.md describes them and gives their sources.
CollegeMsg:
  file: CollegeMsg.txt.gz
  counts: {edges: 13838, triangles: 14319, cliques-4: 5389, cliques-5: 939, maximal-cliques: 12462}
ca-GrQc:
  file: ca-GrQc.txt.gz
  counts: {edges: 14484, triangles: 48260, cliques-4: 329297, cliques-5: 2215500, cliques-6: 12898478,
    maximal-cliques: 3906, braced_k23: 69763367, cycle4: 1054723, diamond: 2041499, eared_k4: 68885210}
email-Eu-core:
  file: email-Eu-core.txt.gz
  counts: {edges: 16064, triangles: 105461, cliques-4: 423750, cliques-5: 1222005, maximal-cliques: 42728}
facebook_combined:
  file: facebook_combined.txt.gz
  counts: {edges: 88234, triangles: 1612010, cliques-4: 30004668, cliques-5: 517965151, cliques-6: 7830937838,
    maximal-cliques: 869325383, braced_k23: 25095227541, cycle4: 144023053, diamond: 228787050, eared_k4: 21763153227}
wiki-Vote:
  file: wiki-Vote.txt.gz
  counts: {edges: 100762, triangles: 608389, cliques-4: 2077903, cliques-5: 4514137, maximal-cliques: 459002}
ca-HepPh:
  file: ca-HepPh.txt.gz
  counts: {edges: 118489, triangles: 3358499, cliques-4: 150281372, cliques-5: 6491049885, maximal-cliques: 14939}
soc-Epinions1:
  file: soc-Epinions1.txt.gz
  counts: {edges: 405740, triangles: 1624481, cliques-4: 5803397, cliques-5: 17417432, cliques-6: 45703641,
    maximal-cliques: 1775065, braced_k23: 4729789840, cycle4: 166635817, diamond: 112509146, eared_k4: 2578196450}
loc-gowalla:
  file: loc-gowalla_edges.txt.gz
  counts: {edges: 950327, triangles: 2273138, cliques-4: 6086852, cliques-5: 14570875, cliques-6: 28928240,
    maximal-cliques: 1212679, braced_k23: 3649782390, cycle4: 146652712, diamond: 122513526, eared_k4: 2385052206}
com-amazon:
  file: bigdata/communities/com-amazon.ungraph.txt.gz
  counts: {edges: 925872, triangles: 667129}
com-dblp:
  file: bigdata/communities/com-dblp.ungraph.txt.gz
  counts: {edges: 1049866, triangles: 2224385, cliques-4: 16713192, cliques-5: 262663639, cliques-6: 4221802226,
    cliques-7: 60913718813, cliques-8: 777232734905, cliques-9: 8813264533265, cliques-10: 89563892212629,
    cliques-11: 822551101011469, cliques-12: 6877984433680807}
com-youtube:
  file: bigdata/communities/com-youtube.ungraph.txt.gz
  counts: {edges: 2987624, triangles: 3056386, maximum-clique: 17}
wiki-Talk:
  file: wiki-Talk.txt.gz
  counts: {edges: 4659565, triangles: 9203519, maximal-cliques: 86333306, maximum-clique: 26}
as-skitter:
  file: as-skitter.txt.gz
  counts: {edges: 11095298, triangles: 28769868, maximal-cliques: 37322355, maximum-clique: 67}
cit-Patents:
  file: cit-Patents.txt.gz
  counts: {edges: 16518947, triangles: 7515023, cliques-4: 3501071, cliques-5: 3039636, cliques-6: 3151595,
    maximum-clique: 11, bowtie: 1315892087, braced_k23: 1776150458, cycle4: 341906226, cycle5: 3663584163,
    diamond: 83785566, eared_k4: 446804010, house: 7375094981}
soc-pokec-relationships:
  file: soc-pokec-relationships.txt.gz
  counts: {edges: 22301964, triangles: 32557458, maximal-cliques-padded: 19376873, maximum-clique: 29}
com-lj:
  file: bigdata/communities/com-lj.ungraph.txt.gz
  counts: {edges: 34681189, triangles: 177820130, cliques-4: 5216918441, cliques-5: 246378629120,
    cliques-6: 10990740312954, cliques-7: 449022426169164, cliques-8: 16890998195437619, maximum-clique: 327}
soc-LiveJournal1:
  file: soc-LiveJournal1.txt.gz
  counts: {edges: 42851237, triangles: 285730264, cliques-4: 9933532019, cliques-5: 467429836174,
    cliques-6: 20703476954640, maximum-clique: 321, bowtie: 15019714040315, braced_k23: 21437045101633,
    cycle4: 51520572777, cycle5: 13892452066046, diamond: 76354588342, eared_k4: 18841835780333, house: 53552979463652,
    k5e: 5306094090540, wheel4: 9041398226518}
com-orkut:
  file: bigdata/communities/com-orkut.ungraph.txt.gz
  counts: {edges: 117185083, triangles: 627584181, cliques-4: 3221946137, cliques-5: 15766607860,
    cliques-6: 75249427585, cliques-7: 353962921685, cliques-8: 1632691821296, cliques-9: 7248102160867,
    maximum-clique: 51, maximal-cliques-padded: 2269631973, bowtie: 28809758775904, braced_k23: 5340446764557,
    cycle4: 127533170575, diamond: 67098889426, eared_k4: 2604107354566, house: 49691624220872, k5e: 295404274269,
    wheel4: 886719896445}
com-friendster:
  file: bigdata/communities/com-friendster.ungraph.txt.gz
  counts: {edges: 1806067135, triangles: 4173724142, cliques-4: 8963503263, cliques-5: 21710817218,
    cliques-6: 59926510355, cliques-7: 296858496789, cliques-8: 3120447373827, cliques-9: 40033489612826,
    cliques-10: 487090833092739, maximum-clique: 129, maximal-cliques-padded: 3364773700, bowtie: 25851776646531,
    cycle4: 465803364346, diamond: 185191258870, house: 54693897472726}
wiki-topcats:
  file: wiki-topcats.txt.gz
  counts: {edges: 25444207, maximal-cliques: 27229873}
socfb-B-anon:
  site: networkrepository
  file: socfb/socfb-B-anon.zip
  counts: {edges: 20959854, maximal-cliques-padded: 27593398}
soc-livejournal:
  site: networkrepository
  file: soc/soc-livejournal.zip
  counts: {edges: 27933062, maximal-cliques-padded: 38413665}
soc-sinaweibo:
  site: networkrepository
  file: soc/soc-sinaweibo.zip
  counts: {edges: 261321033, maximal-cliques-padded: 1117416174, maximum-clique: 44}
aff-orkut-user2groups:
  site: networkrepository
  file: massive/aff-orkut-user2groups.zip
  counts: {edges: 327036486, maximal-cliques-padded: 417032363, maximum-clique: 6}
web-ClueWeb09-50m:
  site: networkrepository
  file: massive/web-ClueWeb09-50m.zip
  counts: {edges: 446766953, maximal-cliques-padded: 1001323679}
wiki-link:
  site: networkrepository
  file: massive/web-wikipedia_link_en13-all.zip
  counts: {edges: 543183611, maximal-cliques-padded: 568730123}

# These graphs of gSWORD's come with no address, so they only have stand-ins.
yeast:
  counts: {edges: 12519}
hprd:
  counts: {edges: 34998}
wordnet:
  counts: {edges: 120399}
eu2005:
  counts: {edges: 16138468}
uk2002:
  counts: {edges: 298113762}
