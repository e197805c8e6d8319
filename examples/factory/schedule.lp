\ A factory buys tomorrow's electricity for four shifts, in MWh, before it knows the prices.
\ The four shifts' costs below are placeholders. The generator's is its real cost per MWh.
Minimize
 cost: night + morning + afternoon + evening + 95 generator
Subject To
 demand: night + morning + afternoon + evening + generator = 10
 daytime_crew: morning + afternoon >= 2
 noise_permit: night + evening <= 7
Bounds
 night <= 4
 morning <= 5
 afternoon <= 5
 evening <= 5
 generator <= 3
End
