// Round robin among four requesters: the search begins after the last winner.
module arbiter (
    input clk,
    input rst,
    input [3:0] req,
    output [3:0] gnt
);
    reg [1:0] first;

    wire [3:0] turned = {req, req} >> first;
    wire [1:0] winner = first + (turned[0] ? 2'd0 : turned[1] ? 2'd1 : turned[2] ? 2'd2 : 2'd3);

    assign gnt = {3'b0, |req} << winner;

    always @(posedge clk)
        if (rst) first <= 0;
        else if (req != 0) first <= winner + 2'd1;
endmodule
