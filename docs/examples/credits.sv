// A counter of credits for flow control. A sender takes one for each packet, and gets it back later.
module credits #(parameter MOST = 4) (
    input  logic clk, rst, take, give,
    output logic [2:0] count,
    output logic empty
);
  assign empty = count == 0;

  always_ff @(posedge clk)
    if (rst) count <= MOST;
    else count <= count - take + (give && count < MOST);

  default clocking @(posedge clk); endclocking
  default disable iff (rst);

  no_debt: assert property (empty |-> !take);
  bounded: assert property (count <= MOST);
  spends:  assert property (take && !give |=> count == $past(count) - 1);
  refills: cover property (empty ##[1:8] count == MOST);
endmodule
