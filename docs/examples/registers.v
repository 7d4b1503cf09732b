// Four 32-bit registers on AXI4-Lite. The low byte of the first drives some pins.
module registers (
    input             clk,
    input             rst,
    input             s_axil_awvalid,
    output            s_axil_awready,
    input      [3:0]  s_axil_awaddr,
    input             s_axil_wvalid,
    output            s_axil_wready,
    input      [31:0] s_axil_wdata,
    input      [3:0]  s_axil_wstrb,
    output reg        s_axil_bvalid,
    input             s_axil_bready,
    output     [1:0]  s_axil_bresp,
    input             s_axil_arvalid,
    output            s_axil_arready,
    input      [3:0]  s_axil_araddr,
    output reg        s_axil_rvalid,
    input             s_axil_rready,
    output reg [31:0] s_axil_rdata,
    output     [1:0]  s_axil_rresp,
    output     [7:0]  leds
);
    reg [31:0] words [0:3];
    integer k;

    wire writes = s_axil_awvalid && s_axil_wvalid && !s_axil_bvalid;
    wire reads = s_axil_arvalid && s_axil_arready;

    assign s_axil_awready = writes;
    assign s_axil_wready = writes;
    assign s_axil_arready = !s_axil_rvalid;
    assign s_axil_bresp = 2'b00;
    assign s_axil_rresp = 2'b00;
    assign leds = words[0][7:0];

    always @(posedge clk)
        if (rst) begin
            s_axil_bvalid <= 0;
            for (k = 0; k < 4; k = k + 1) words[k] <= 0;
        end else if (writes) begin
            s_axil_bvalid <= 1;
            for (k = 0; k < 4; k = k + 1)
                if (s_axil_wstrb[k]) words[s_axil_awaddr[3:2]][8*k +: 8] <= s_axil_wdata[8*k +: 8];
        end else if (s_axil_bready) begin
            s_axil_bvalid <= 0;
        end

    always @(posedge clk)
        if (rst) begin
            s_axil_rvalid <= 0;
        end else if (reads) begin
            s_axil_rvalid <= 1;
            s_axil_rdata <= words[s_axil_araddr[3:2]];
        end else if (s_axil_rready) begin
            s_axil_rvalid <= 0;
        end
endmodule
